"""A person's pattern for the times in file names, such as `cam*_{DD.MM.YY}_{hh-mm-ss}`.

Fields stand in braces, so that no letter of a name can be taken for one. `*` is any text, `?` is
any one character, and `/` ends a folder.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from ml.errors import InputError
from ml.readers.name_fields import AFTER_TIME, MERIDIEM, MONTH_NAME, Fields, compiled

MAX_PATTERN_LENGTH = 200
EXAMPLE = "cam*_{DD.MM.YY}_{hh-mm-ss}"
FIELDS = {
    "YYYY": ("year", r"(?:19|20)\d\d"),
    "YY": ("year", r"\d\d"),
    "MMM": ("month", MONTH_NAME),
    "MM": ("month", r"\d\d?"),
    "DD": ("day", r"\d\d?"),
    "hh": ("hour", r"\d\d?"),
    "HH": ("hour", r"\d\d?"),
    "mm": ("minute", r"\d\d?"),
    "ss": ("second", r"\d\d?"),
    "fff": ("milliseconds", r"\d{3}"),
    "AM/PM": ("meridiem", MERIDIEM),
    "epoch": ("epoch", r"\d{13}|\d{10}"),
}
NUMBERS = FIELDS.keys() - {"MMM", "AM/PM"}
_IN_BRACES = re.compile("|".join([*FIELDS, "."]), re.DOTALL)


def check_pattern(pattern: str) -> None:
    """Raise InputError if the pattern cannot give a time. An empty one means no pattern."""
    if pattern:
        _parse(pattern)


def fields_by_pattern(parts: Sequence[str], pattern: str) -> Fields | None:
    """The fields of a path, given as its folders and its file name, or None if it does not match.

    The pieces between stars are searched for one after another, so nothing backtracks across them.
    """
    levels = _parse(pattern)
    if len(parts) < len(levels):
        return None
    fields: dict[str, str | None] = {}
    for text, pieces in zip(parts[-len(levels) :], levels, strict=True):
        position = 0
        for piece in pieces:
            if not (match := piece.search(text, position)):
                return None
            fields |= match.groupdict()
            position = match.end()
    return fields


@lru_cache(maxsize=64)
def _parse(pattern: str) -> list[list[re.Pattern[str]]]:
    """For each folder and for the file's name, an expression for each piece between stars."""
    if len(pattern) > MAX_PATTERN_LENGTH:
        raise InputError(
            f"The pattern has {len(pattern):,} characters, and the limit is {MAX_PATTERN_LENGTH}. "
            "Write * for the text that holds no part of the time."
        )
    tokens = _tokens(unicodedata.normalize("NFKC", pattern).strip().replace("\\", "/").strip("/"))
    _check_fields(tokens)
    levels = [_split(level, "*") for level in _split(tokens, "/")]
    expressions = [[_expression(piece) for piece in pieces] for pieces in levels]
    if tokens[-1] in ("hh", "HH", "mm", "ss", "fff", "AM/PM"):
        expressions[-1][-1] += AFTER_TIME
    return [[compiled(each) for each in pieces] for pieces in expressions]


def _tokens(pattern: str) -> list[str]:
    """Fields and single characters. Every field has at least two letters."""
    tokens: list[str] = []
    for place, text in enumerate(re.split(r"\{([^{}]*)\}", pattern)):
        if "{" in text or "}" in text:
            raise InputError(f"The pattern has a brace without its pair. Write it like {EXAMPLE}.")
        found = _IN_BRACES.findall(text) if place % 2 else list(text)
        if place % 2 and any(re.fullmatch("[A-SU-Za-z]", token) for token in found):
            raise InputError(
                f"The pattern's {{{text}}} holds letters that are not a field. The fields are "
                "YYYY, YY, MM, MMM, DD, hh, mm, ss, fff, AM/PM and epoch. Put other letters "
                "outside the braces."
            )
        tokens += found
    return tokens


def _check_fields(tokens: Sequence[str]) -> None:
    counts = Counter(FIELDS[token][0] for token in tokens if token in FIELDS)
    for field, count in counts.items():
        if count > 1:
            hint = " MM is the month, and mm is the minute." * (field in ("month", "minute"))
            name = "AM/PM" if field == "meridiem" else f"the {field}"
            raise InputError(f"The pattern gives {name} twice. Write * in place of one.{hint}")
    if "epoch" in counts:
        if counts.keys() - {"epoch", "milliseconds"}:
            raise InputError(
                "The pattern gives the time twice, because {epoch} is a whole date and time. "
                "Write * in place of the other fields."
            )
        return
    if not counts.keys() & {"year", "month", "day"}:
        raise InputError(f"The pattern has no date. Put its fields in braces, as in {EXAMPLE}.")
    needed = {"year": "YYYY", "month": "MM", "day": "DD", "hour": "hh"}
    for field, token in (needed | ({"minute": "mm"} if "second" in counts else {})).items():
        if field not in counts:
            raise InputError(f"The pattern has no {field}. Write {{{token}}} where names have it.")


def _split(tokens: Sequence[str], separator: str) -> list[list[str]]:
    groups: list[list[str]] = [[]]
    for token in tokens:
        if token == separator:
            groups.append([])
        else:
            groups[-1].append(token)
    return groups


def _expression(piece: Sequence[str]) -> str:
    parts = []
    for before, token, after in zip(["", *piece], piece, [*piece[1:], ""], strict=False):
        if token not in FIELDS:
            parts.append("." if token == "?" else re.escape(token))
            continue
        field, expression = FIELDS[token]
        if before in NUMBERS or after in NUMBERS:  # only their widths tell such numbers apart
            expression = expression.replace(r"\d\d?", r"\d\d")
        opening = r"(?<!\d)" if token in NUMBERS and not before else ""
        closing = r"(?!\d)" if token in NUMBERS and not after else ""
        parts.append(f"{opening}(?P<{field}>{expression}){closing}")
    return "".join(parts)
