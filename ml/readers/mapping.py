"""A person's choices about how a table is read, and the preview in which they check them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from enum import StrEnum
from typing import Any

from ml.errors import InputError

ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western European (Windows-1252)",
    "cp850": "Western European (DOS)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "cp866": "Cyrillic (DOS)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1258": "Vietnamese (Windows-1258)",
    "cp874": "Thai (Windows-874)",
    "gb18030": "Simplified Chinese (GBK)",
    "cp950": "Traditional Chinese (Big5)",
    "cp932": "Japanese (Shift JIS)",
    "cp949": "Korean (Windows-949)",
}
"""Those that pages offer. Commands and REST take any that Python knows."""


class Role(StrEnum):
    """What a column holds."""

    TIME = "time"
    TAG = "tag"
    VALUE = "value"
    QUALITY = "quality"
    UNIT = "unit"
    FILE = "file"
    LABEL = "label"
    START = "start"
    END = "end"
    DURATION = "duration"
    DATE = "date"
    SPLIT = "split"
    OFFSET = "offset"
    SHA256 = "sha256"
    FRAME_RATE = "frame_rate"
    LABELLED_AT = "labelled_at"
    BOX = "box"
    IGNORED = "ignored"


class Meaning(StrEnum):
    """What a value in a column of qualities or of labels stands for."""

    GOOD = "good"
    BAD = "bad"
    STABLE = "stable"
    SEMI_STABLE = "semi_stable"
    UNSTABLE = "unstable"
    FIRE = "fire"
    SMOKE = "smoke"
    NON_FIRE = "non_fire"
    UNCLEAR = "unclear"
    IGNORED = "ignored"


@dataclass(frozen=True, kw_only=True)
class TableMapping:
    """Whatever is left empty is inferred from the file. Columns go by their `column_names`."""

    sheet: str = ""
    encoding: str = ""
    heading_row: int | None = None
    """Counted from 1. It is 0 if the table has no headings."""
    roles: Mapping[str, str] = field(default_factory=dict)
    """A Role for each column."""
    unit: str = ""
    meanings: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For each column, the Meaning of each of its values."""

    def __post_init__(self) -> None:
        if not all(map(_is_text, (self.sheet, self.encoding, self.unit))):
            raise InputError("The sheet, the encoding and the unit must each be text.")
        check_encoding(self.encoding)
        row = self.heading_row
        if row is not None and (type(row) is not int or row < 0):
            raise InputError("The heading row must be a row's number, or 0 if there is none.")
        _check_choices(self.roles, Role, "role")
        if not isinstance(self.meanings, Mapping) or not all(map(_is_text, self.meanings)):
            raise InputError('Give meanings by column, as in {"Status": {"7": "bad"}}.')
        for meanings in self.meanings.values():
            _check_choices(meanings, Meaning, "meaning")

    @classmethod
    def from_json(cls, given: object) -> "TableMapping":
        names = [each.name for each in fields(cls)]
        if not isinstance(given, dict) or not given.keys() <= set(names):
            raise InputError(f"A mapping is a JSON object with any of these keys: {quoted(names)}.")
        return cls(**given)

    def as_json(self) -> dict[str, Any]:
        """Only the choices that were made."""
        return {name: value for name, value in asdict(self).items() if value or value == 0}


@dataclass(frozen=True, kw_only=True)
class PreviewColumn:
    name: str
    role: Role
    meanings: dict[str, str] = field(default_factory=dict)
    """The values of a column of qualities or labels, each with its Meaning, or "" if unknown."""
    in_question: bool = False
    """Whether a person must confirm or change its role."""


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How a reader understood a table."""

    heading_row: int
    """Counted from 1. It is 0 if the table has no headings."""
    columns: list[PreviewColumn]
    questions: list[str] = field(default_factory=list)
    """What a person must decide before the table can be used. Each says how to answer it."""


class QuestionError(InputError):
    """The file could be read in several ways, and a person must choose one."""

    def __init__(self, message: str, setting: str = "") -> None:
        """`setting` is the field of LogOptions that answers it, if there is one."""
        super().__init__(message)
        self.setting = setting


def check_encoding(name: str) -> None:
    try:
        b"a".decode(name or "ascii", "backslashreplace")
    except (LookupError, ValueError) as error:
        raise InputError(f'"{name}" is not an encoding. Use one such as utf-8 or gbk.') from error


def _is_text(value: object) -> bool:
    return isinstance(value, str) and not re.search("[\0\ud800-\udfff]", value)


def _check_choices(given: object, choices: type[StrEnum], noun: str) -> None:
    if not isinstance(given, Mapping) or not all(map(_is_text, given)):
        raise InputError(f'Give each {noun} by name, as in {{"Name": "{next(iter(choices))}"}}.')
    for choice in given.values():
        if choice not in list(choices):
            raise InputError(f'"{choice}" is not a {noun}. Use one of: {", ".join(choices)}.')


def column_names(headings: Sequence[str]) -> list[str]:
    """A name of its own for each column: its heading, with its number if that is not enough."""
    names: dict[str, None] = {}
    for number, heading in enumerate(headings, 1):
        name = heading.strip() or f"Column {number}"
        names[f"{name} (column {number})" if name in names else name] = None
    return list(names)


def quoted(values: Sequence[str], most: int = 6) -> str:
    """A few values for a message."""
    listed = ", ".join(f'"{value[:40]}"' if value else "empty cells" for value in values[:most])
    return listed + f" and {len(values) - most:,} more" * (len(values) > most)
