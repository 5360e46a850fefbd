"""A person's choices about how a table is read, and the preview in which they check them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from ml.errors import InputError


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


@dataclass(frozen=True, kw_only=True)
class PreviewColumn:
    name: str
    role: Role
    meanings: dict[str, str] = field(default_factory=dict)
    """The values of a column of qualities or labels, each with its Meaning, or "" if unknown."""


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
