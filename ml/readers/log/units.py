"""Units of coal flow, and telling a row of units from a row of names."""

import re

TONNES_AN_HOUR = {
    **dict.fromkeys(("t/h", "t/hr", "tph", "tonne/h", "tonnes/h"), 1.0),
    "kg/s": 3.6,
    "kg/min": 0.06,
    "kg/h": 0.001,
    "kg/hr": 0.001,
}
_UNIT = re.compile(
    r"[(\[]?([a-z³²°]{1,6}\d?/[a-z]{1,3}\d?|[kmg]?(w|wh|pa|v)|a|hz|m?bar[ag]?|psi[ag]?|rpm|ppm|tph"
    r"|%|-|°[cf]|deg ?[cf]|k|mm?|kg|t|units?)[)\]]?",
    re.IGNORECASE,
)


def is_unit(cell: str) -> bool:
    return bool(_UNIT.fullmatch(cell))


def split_unit(heading: str) -> tuple[str, str]:
    """Take the unit out of a heading such as "Coal rate (t/h)"."""
    match = re.fullmatch(r"(.+?)\s*[(\[]([^()\[\]]+)[)\]]", heading)
    return (match[1], match[2]) if match and is_unit(match[2]) else (heading, "")


def conversion(unit: str, wanted: str) -> float:
    """The factor from `unit` to `wanted`. It is 1 unless both are known flows."""
    given, target = (TONNES_AN_HOUR.get(u.lower().replace(" ", "")) for u in (unit, wanted))
    return given / target if given and target else 1.0
