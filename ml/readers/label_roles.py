"""The role of each column in a table of labels, from its heading, its values and a mapping."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property

from ml.readers.boxes import EDGES, box_columns
from ml.readers.class_names import FIRE, ClassMeaning, class_named, letters, table_class_named
from ml.readers.file_matching import VIDEO_EXTENSION
from ml.readers.label_headings import headed_columns, media_column
from ml.readers.label_values import (
    TableKind,
    are_flags,
    is_label_name,
    is_numeric,
    is_smoke_heading,
    smoke_answer,
    state_named,
)
from ml.readers.mapping import Role, TableMapping, column_names
from ml.readers.tables import HEADER_ROWS, Row

MIN_NAMED_SHARE = 0.8
"""A column holds class names if this share of its filled cells are known ones."""
_VIDEO_NAME = re.compile(rf"{VIDEO_EXTENSION}$", re.IGNORECASE)


class LabelRoles:
    """`rows` are trimmed, and as wide as `headings`."""

    def __init__(
        self, headings: Row, rows: Sequence[Row], mapping: TableMapping, *, one_hot: bool
    ) -> None:
        """`one_hot` says that every column of 0 and 1 is known to stand for a class."""
        self.names, self._headings, self._rows = column_names(headings), headings, rows
        self.counts = [Counter(r[at] for r in rows if r[at]) for at in range(len(headings))]
        self._headed = headed_columns(headings)
        self._given = {
            at: Role(mapping.roles[name])
            for at, name in enumerate(self.names)
            if mapping.roles.get(name)
        }
        # Several columns can hold labels or a box. Any other role belongs to one.
        taken = set(self._given.values()) - {Role.LABEL, Role.BOX}
        guessed = {at: role for at, role in self._guess(one_hot).items() if role not in taken}
        roles = guessed | self._given
        self.roles = [roles.get(at, Role.IGNORED) for at in range(len(headings))]

    def columns(self, role: Role) -> list[int]:
        return [at for at, each in enumerate(self.roles) if each is role]

    @cached_property
    def box(self) -> dict[str, int]:
        """The column of each part of the box. Under unknown headings, four are its edges."""
        columns = self.columns(Role.BOX)
        named = box_columns({at: self._headings[at] for at in columns})
        return named or (dict(zip(EDGES, columns, strict=True)) if len(columns) == 4 else {})

    @cached_property
    def kind(self) -> TableKind:
        labels = self.columns(Role.LABEL)
        values = [value for at in labels for value in self.counts[at]]
        files = self._values(Role.FILE)
        videos = files and all(map(_VIDEO_NAME.search, files)) and not self._values(Role.OFFSET)
        if self.columns(Role.BOX):
            return TableKind.BOXES
        stated, classed = (any(map(named, values)) for named in (state_named, table_class_named))
        if (
            self._values(Role.START)
            or (stated and not classed)
            or (videos and (stated or not classed))
        ):
            return TableKind.STATES
        flags = len(labels) > 1 and all(are_flags(self.counts[at]) for at in labels)
        # A 1 under "label" is no tick in a class of that name.
        generic = (at for at in self._headed.get(Role.LABEL, []) if at in labels)
        flags = flags and all(class_named(self._headings[at]) for at in generic)
        return TableKind.FLAGS if flags else TableKind.CLASSES

    @property
    def unused(self) -> list[int]:
        """The columns that are ignored, though nobody has said that they should be."""
        return [at for at in self.columns(Role.IGNORED) if at not in self._given]

    def unused_names(self, named: Callable[[str], ClassMeaning | None]) -> list[int]:
        return [at for at in self.unused if self._share(at, named) >= MIN_NAMED_SHARE]

    def _values(self, role: Role) -> list[str]:
        return [value for at in self.columns(role) for value in self.counts[at]]

    def _share(self, at: int, named: Callable[[str], object]) -> float:
        counts = self.counts[at]
        return sum(count for value, count in counts.items() if named(value)) / (counts.total() or 1)

    def _guess(self, one_hot: bool) -> dict[int, Role]:
        roles = {columns[0]: role for role, columns in self._headed.items()}
        roles = {at: role for at, role in roles.items() if role not in (Role.FILE, Role.LABEL)}
        if (file := self._file_column()) is not None:
            roles[file] = Role.FILE
            box = list(box_columns(dict(enumerate(self._headings))).values())
            roles |= dict.fromkeys(box or self._unheaded_box(file), Role.BOX)
        free = [at for at in range(len(self.names)) if at not in roles]
        return roles | dict.fromkeys(self._label_columns(free, one_hot), Role.LABEL)

    def _file_column(self) -> int | None:
        headed = self._headed.get(Role.FILE, [])
        sample = self._rows[:HEADER_ROWS]
        media = media_column(sample)
        if headed and (media is None or media_column([[row[headed[0]]] for row in sample]) == 0):
            return headed[0]
        if media is not None or Role.START in self._headed:
            return media
        return next((at for at, name in enumerate(self._headings) if letters(name) == "id"), 0)

    def _unheaded_box(self, file: int) -> list[int]:
        """RetinaNet's CSV has no headings: a file, four edges and a class."""
        edges = [1, 2, 3, 4]
        fits = file == 0 and len(self.names) == 6 and not any(self._headings)
        return edges if fits and all(self._share(at, is_numeric) == 1 for at in edges) else []

    def _label_columns(self, free: list[int], one_hot: bool) -> list[int]:
        flags = [at for at in free if are_flags(self.counts[at])]
        classes = {at: found for at in flags if (found := table_class_named(self._headings[at]))}
        headed = [at for at in self._headed.get(Role.LABEL, []) if at in free and at not in classes]
        smoke = [at for at in free if self._is_smoke_column(at)]
        if one_hot and flags:
            return flags
        if headed:
            return [self._names_before_numbers(headed, free), *smoke]
        if FIRE in classes.values():
            return [*classes, *smoke]
        if named := [at for at in free if self._share(at, is_label_name) > 0.5]:
            return named[:1]
        if classes or (len(flags) > 1 and flags == free):
            return flags  # any of the unknown classes may be the fire
        # A lone column of 0 and 1 under an unknown heading, such as "night", may be anything.
        return free if len(free) == 1 and not any(self._headings) else []

    def _is_smoke_column(self, at: int) -> bool:
        """Most of its cells must be answers, so that one bad cell does not hide the column."""
        return is_smoke_heading(self._headings[at]) and self._share(at, smoke_answer) > 0.5

    def _names_before_numbers(self, headed: list[int], free: list[int]) -> int:
        """A class's number depends on who numbered the classes, so its name is used instead."""
        first = next((at for at in headed if self.counts[at]), headed[0])
        if self._share(first, is_numeric) < 1 or class_named(self._headings[first]):
            return first
        for at in (*headed, *free):
            if self._share(at, is_numeric) or not self.counts[at]:
                continue
            pairs = {(row[at], row[first]) for row in self._rows if row[at] and row[first]}
            gives_number = len(pairs) == len(self.counts[at])
            one_to_one = gives_number and len(pairs) == len(self.counts[first])
            known = self._share(at, is_label_name)
            if (known > 0.5 and (gives_number or at in headed)) or (
                one_to_one and (known or at in headed)
            ):
                return at
        return first
