"""Deciding which quality codes mean a bad value. Most numeric codes are specific to a vendor."""

import re
from collections.abc import Collection

OPC_GOOD = 192
_BAD_WORD = re.compile(
    r"bad|uncertain|question|invalid|false|error|fail|fault|stale|suspect|timeout|no data|not ",
    re.IGNORECASE,
)
_GOOD_WORD = re.compile(r"good|ok\b|no (error|fault)", re.IGNORECASE)


def bad_codes(found: Collection[str], *, heading: str, marked: str) -> set[str]:
    """Which of the codes `found` mean a bad value. `marked` are those that the user named."""
    bad = {code for code in found if _BAD_WORD.search(code) and not _GOOD_WORD.match(code)}
    bad |= set(re.split(r"[,\s]+", marked))
    numbers = {code: float(code) for code in found if re.fullmatch(r"-?\d+(\.0+)?", code)}
    if heading.lower() in ("validity", "good", "isgood", "is good"):
        bad |= {code for code, number in numbers.items() if number != 1}
    elif heading.lower() == "confidence":  # Honeywell PHD's, in per cent
        bad |= {code for code, number in numbers.items() if number <= 0}
    elif OPC_GOOD in numbers.values():
        bad |= {code for code, number in numbers.items() if number < OPC_GOOD}
    return bad - {""}
