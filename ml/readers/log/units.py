"""Units: finding them in headings, and converting between them."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import Any

from ml.readers.mapping import QuestionError

_SPELLINGS = {
    "t": "te tonne tonnes mt metricton metrictons 吨 公吨 噸 トン т",
    "kg": "kgs 千克 公斤 кг",
    "g": "克",
    "lb": "lbm lbs 磅",
    "klb": "klbm klbs",
    "short_ton": "st ston shortton shorttons",
    "long_ton": "lt longton longtons",
    "hour": "h hr hrs std 小时 时 時 時間 ч",
    "min": "mins 分钟 分 мин",
    "s": "sec secs 秒 \u0441",
    "day": "d tag 天 日",
}
_WORDS = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}
_ABBREVIATIONS = {
    "tph": "t/h",
    "mtph": "t/h",
    "stph": "st/h",
    "tpd": "t/d",
    "kgph": "kg/h",
    "kgps": "kg/s",
    "pph": "lb/h",
    "kpph": "klb/h",
}
_AMBIGUOUS = {"ton", "tons", "mlb", "mlbm", "mlbs"}
"""A ton is 1,000 kg or 2,000 lb. The M of Mlb is a million, or a Roman thousand."""
_WORD = r"[^\W\d_]{1,12}"
_RATE = re.compile(rf"({_WORD}[23]?)(?:/|[ ·.*](?={_WORD}\^?-1$))({_WORD}[23]?)(?:\^?-1)?")
_UNIT = re.compile(
    r"[(\[]?([^\W\d_]{1,9}\d?/[^\W\d_]{1,6}\d?|[kmg]?(w|wh|pa|v)|a|hz|m?bar[ag]?|psi[ag]?|rpm|ppm"
    r"|%|-|°[cf]|deg ?[cf]|k|mm?|kg|t|units?|兆瓦|千瓦)[)\]]?",
    re.IGNORECASE,
)
_MULTIPLIER = re.compile(r"^[x\u00d7]? ?1[0eE,.][\d,.^]* ?(?=.*/)")
"""As in "1000 lb/h". That is recognised as a unit, so that a person is asked about it."""
MAX_LENGTH = 40


def is_unit(cell: str) -> bool:
    """Whether it looks like a unit. That does not mean that it can be converted."""
    if len(cell) > MAX_LENGTH:
        return False
    unit = _MULTIPLIER.sub("", _tidy(cell))
    return bool(_UNIT.fullmatch(unit) or _RATE.fullmatch(unit)) and unit.lower() not in (
        "n/a",
        "i/o",
        "on/off",
        "date/time",
    )


def is_flow(text: str) -> bool:
    mass, _, time = (_WORDS.get(word, word) for word in _tidy(text).lower().partition("/"))
    times = ("hour", "min", "s", "day", "second", "minute")
    return time in times and mass in {*_SPELLINGS, *_AMBIGUOUS}.difference(times)


def split_unit(heading: str) -> tuple[str, str]:
    """Take the unit out of a heading such as "Coal rate (t/h)"."""
    heading_end = heading[-2 * MAX_LENGTH :]
    match = re.search(r"(?<=\S)\s*[(\[\uff08【]([^()\[\]\uff08]+)[)\]\uff09】]$", heading_end)
    if match and is_unit(unit := re.sub(r"^in ", "", match[1].strip())):
        return heading.removesuffix(match[0]), unit
    for text in re.findall(r"[(\[\uff08]([^()\[\]\uff08]+)[)\]\uff09]", heading_end):
        if any(map(is_flow, re.split(r"[\s,;\d]+", text))):
            return heading, text  # as in "Coal (kg/s) avg" or "Coal (kg/s dry)"
    # Without brackets, as in coal_kg_h, the unit is part of the tag's name too.
    ending = re.search(
        rf"(?:[ _,/]|(?<=[^\0-~]))([a-z]+|[吨克磅т]|千克|公斤|кг)(/|_per_| per |_|每)({_WORD})$"
        r"|[ _,]([a-z]+p[hs])$",
        heading_end,
        re.IGNORECASE,
    )
    unit = (ending[4] or f"{ending[1]}/{ending[3]}") if ending else ""
    if (
        ending
        and is_flow(unit)
        and (scale := re.search(r"(?:^|[ _,])(x?1,?000) *$", heading_end[: ending.start() + 1]))
    ):
        return heading, f"{scale[1]} {unit}"
    # Tags such as MILL_T_D end in letters that only look like a unit.
    return heading, unit if is_flow(unit) and not re.search(r"_[A-Z]?T_[A-Z]$", heading) else ""


def conversion(unit: str, wanted: str) -> float:
    """The factor from `unit` to `wanted`. A value with no unit is taken to be in the wanted one."""
    if (factor := factor_between(unit, wanted)) is None:
        raise QuestionError(
            f'Its unit, "{unit}", cannot be converted to {wanted}. Choose the unit that its values '
            "are in, such as t/h, kg/s, lb/h or short ton/h."
        )
    return factor


@lru_cache(maxsize=256)
def factor_between(unit: str, wanted: str) -> float | None:
    given, target = _tidy(unit), _tidy(wanted)
    if not given or not target or given == target or given.lower() == target.lower() == "t/h":
        return 1.0
    from pint import PintError

    try:
        quantity = _registry().Quantity(1.0, _for_pint(given))
        factor = float(quantity.m_as(_for_pint(target)))
    except (PintError, ValueError):
        return 1.0 if given.lower() == target.lower() else None
    return float(f"{factor:.14g}")


@cache
def _registry() -> Any:
    from pint import UnitRegistry  # it takes a third of a second, and most logs do not need it

    return UnitRegistry()


def _tidy(unit: str) -> str:
    text = unicodedata.normalize("NFKC", unit).strip().replace("\u2212", "-")
    text = re.sub(r"\s*/\s*| per |每", "/", text)
    text = re.sub(r"(?i)^(short|long|metric)[ _]+", r"\1", text)
    return _ABBREVIATIONS.get(text.lower(), text)


def _for_pint(unit: str) -> str:
    """Plants write units in any case, where to pint T/H is tesla per henry."""
    rate = _RATE.fullmatch(unit)
    if not (rate or re.fullmatch(_WORD, unit)):
        raise ValueError(unit)  # pint would evaluate any expression
    words = []
    for word in rate.groups() if rate else [unit]:
        if word.lower() in _AMBIGUOUS or word == "MG":
            raise ValueError(unit)
        keep_case = word == "Mg" or not rate
        word = _WORDS.get(word.lower(), word if keep_case else word.lower())
        words.append(re.sub(r"(\d)$", r"**\1", word))
    return "/".join(words)
