"""Units of coal flow, and telling a row of units from a row of names."""

import re

_TONNES = {
    **dict.fromkeys(("t", "te", "tonne", "tonnes", "吨"), 1.0),
    "kg": 1e-3,
    "lb": 0.45359237e-3,
    "lbs": 0.45359237e-3,
    "klb": 0.45359237,
}
_AN_HOUR = {
    **dict.fromkeys(("h", "hr", "hour", "小时"), 1),
    "s": 3600,
    "sec": 3600,
    "min": 60,
    "d": 1 / 24,
    "day": 1 / 24,
}
TONNES_AN_HOUR = {
    **{f"{m}/{t}": tonnes * per for m, tonnes in _TONNES.items() for t, per in _AN_HOUR.items()},
    "tph": 1.0,
    "kgph": _TONNES["kg"],
    "kpph": _TONNES["klb"],
}
_UNIT = re.compile(
    r"[(\[]?([a-z³²°]{1,6}\d?/[a-z]{1,3}\d?|[kmg]?(w|wh|pa|v)|a|hz|m?bar[ag]?|psi[ag]?|rpm|ppm|tph"
    r"|%|-|°[cf]|deg ?[cf]|k|mm?|kg|t|units?)[)\]]?",
    re.IGNORECASE,
)


def is_unit(cell: str) -> bool:
    return bool(_UNIT.fullmatch(cell)) or _flow(cell) is not None


def split_unit(heading: str) -> tuple[str, str]:
    """Take the unit out of a heading such as "Coal rate (t/h)"."""
    match = re.fullmatch(r"(.+?)\s*[(\[\uff08]([^()\[\]]+)[)\]\uff09]", heading)
    if match and is_unit(match[2]):
        return match[1], match[2]
    # Without brackets, as in coal_kg_h, the unit is part of the tag's name too.
    ending = re.search(r"[ _,]([a-z]+(?:[/_]|_per_)[a-z]+|[a-z]+ph)$", heading, re.IGNORECASE)
    unit = re.sub("_per_|_", "/", ending[1]) if ending else ""
    # Tags such as MILL_T_D end in letters that only look like a unit.
    return heading, unit if _flow(unit) and not re.search(r"_T_[A-Z]$", heading) else ""


def conversion(unit: str, wanted: str) -> float:
    """The factor from `unit` to `wanted`. It is 1 unless both are known flows."""
    given, target = _flow(unit), _flow(wanted)
    return given / target if given and target else 1.0


def _flow(unit: str) -> float | None:
    return TONNES_AN_HOUR.get(unit.lower().replace(" ", ""))
