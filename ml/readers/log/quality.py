"""What the words and codes in a column of qualities mean. Most numeric codes are a vendor's own."""

import re
from collections.abc import Collection, Mapping

from ml.readers.log import headings
from ml.readers.log.numbers import narrow
from ml.readers.mapping import Meaning

OPC_DA_GOOD, WINCC_GOOD = 192, 128
"""Lower codes are bad or uncertain."""
OPC_UA_UNCERTAIN = 2**30
_GOOD_WORD = re.compile(
    r"good(?! ?data for)|(ok|g|valid|normal|gut|gültig|bon|bonne|buen[oa])\b|no (error|fault)"
    r"|(好|良好?|正常|有效|合格|优|无故障)[点值]?$",
    re.IGNORECASE,
)
_BAD_WORD = re.compile(
    r"bad|uncertain|question|invalid|error|fail|fault|stale|suspect|doubt|timeout|no (good|data)"
    r"|not (conn|avail|valid|good|ok)|abnormal|pt created"
    r"|out of serv|scan off|(over|under) ?range|^(b|nok|nan)$"
    r"|schlecht|ungültig|gestört|störung|fehler|unsicher|mauvais|^mal[oa]"
    r"|坏|故障|异常|異常|无效|不(好|良|正常|合格|确定|可信)|超时|可疑|中断|^差",
    re.IGNORECASE,
)
_STOPPED = re.compile(r"shut|offline|离线", re.IGNORECASE)
"""These can describe a historian's interface, or a mill whose zeros are true."""
_ANSWERS = {"true": 1, "yes": 1, "y": 1, "false": 0, "no": 0, "n": 0}


def meaning_of_word(code: str) -> Meaning | None:
    if _GOOD_WORD.match(code := narrow(code)):
        return Meaning.GOOD
    return Meaning.BAD if _BAD_WORD.search(code) else None


def known_meanings(
    codes: Collection[str], heading: str, given: Mapping[str, str]
) -> dict[str, str]:
    """The meanings that a person has `given` to a column's codes, or that FlameWeb is sure of."""
    numbers = {code: number for code in codes if (number := _number(code)) is not None}
    of_quality = bool(re.search("quali|质量", heading, re.IGNORECASE))
    lowest_good = WINCC_GOOD if of_quality and WINCC_GOOD in numbers.values() else None
    if OPC_DA_GOOD in numbers.values() or re.fullmatch(r"(?i)opc ?(da ?)?quality", heading):
        lowest_good = OPC_DA_GOOD
    good: dict[str, bool] = {}
    for code, number in numbers.items():
        if headings.PERCENT_GOOD.fullmatch(heading):
            good[code] = number > 0
        elif headings.BAD_FLAG.fullmatch(heading):
            good[code] = number == 0
        elif headings.GOOD_FLAG.fullmatch(heading) or (
            code.lower() in ("true", "false") and "flag" not in heading.lower()
        ):
            good[code] = number == 1
        elif not 0 <= number < OPC_UA_UNCERTAIN:  # PI's system states are negative
            good[code] = False
        elif lowest_good:
            good[code] = number >= lowest_good
    words = {code: meaning for code in codes if (meaning := meaning_of_word(code))}
    numbered = {code: Meaning.GOOD if each else Meaning.BAD for code, each in good.items()}
    if of_quality or any(code.lower().startswith("good") for code in codes):
        words |= dict.fromkeys(filter(_STOPPED.search, codes), Meaning.BAD)
    chosen = {code: each for code, each in given.items() if each in (Meaning.GOOD, Meaning.BAD)}
    return {"": Meaning.GOOD, **words, **numbered, **chosen}


def _number(code: str) -> int | None:
    if whole := re.fullmatch(r"(-?[0-9]{1,12})(\.0+)?", code):
        return int(whole[1])
    if re.fullmatch(r"0x[0-9a-f]{1,8}", code, re.IGNORECASE):
        return int(code, 16)
    return _ANSWERS.get(code.lower())
