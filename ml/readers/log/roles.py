"""Guessing the role of each column of a log, where a person has not given it."""

import re
from collections.abc import Mapping
from itertools import pairwise

from ml.errors import InputError
from ml.readers.log import headings, quality
from ml.readers.log.layout import Layout
from ml.readers.log.numbers import is_number, split_quantity
from ml.readers.log.units import is_flow, split_unit
from ml.readers.mapping import Meaning, Role

MAX_CODES = 30


def guess_roles(layout: Layout, given: Mapping[str, str]) -> list[Role]:
    if absent := [name for name in given if name not in layout.names]:
        listed = ", ".join(layout.names[:12])
        raise InputError(f'It has no column "{absent[0]}". Its columns are: {listed}.')
    return _Guess(layout, given).roles()


class _Guess:
    def __init__(self, layout: Layout, given: Mapping[str, str]) -> None:
        self._layout = layout
        self._names = [split_unit(heading)[0] for heading in layout.header]
        self._cells = [layout.cells(column) for column in range(len(layout.header))]
        self._numbers = [c for c, own in enumerate(self._cells) if any(map(split_quantity, own))]
        self._given = {c: Role(given[name]) for c, name in enumerate(layout.names) if name in given}
        self._roles = (
            dict.fromkeys(layout.other_times, Role.IGNORED)
            | {column: Role.TIME for stamp in layout.stamps for column in stamp}
            | dict.fromkeys(layout.time_suffixes, Role.TIME)
            | self._given
        )

    def roles(self) -> list[Role]:
        if self._layout.stamps:
            self._assign(Role.UNIT, [c for c in self._free() if self._holds_units(c)])
            self._assign_qualities()
            self._assign(Role.IGNORED, [c for c in self._free() if self._is_bookkeeping(c)])
            self._assign(Role.TAG, self._tags())
            self._assign(Role.QUALITY, [c for c in self._free() if self._is_status_of_a_value(c)])
            self._assign(Role.VALUE, self._values())
        if Role.TAG in self._roles.values() and Role.TAG not in self._given.values():
            # Each row has one time, and any other is a receiver's or a server's.
            for stamp in self._layout.stamps[1:]:
                self._roles |= {c: self._given.get(c, Role.IGNORED) for c in stamp}
        return [self._roles.get(column, Role.IGNORED) for column in range(len(self._names))]

    def _assign(self, role: Role, columns: list[int]) -> None:
        self._roles |= dict.fromkeys(columns, role)

    def _free(self) -> list[int]:
        return [column for column in range(len(self._names)) if column not in self._roles]

    def _having(self, role: Role) -> list[int]:
        return [column for column, own in self._roles.items() if own is role]

    def _named(self, pattern: re.Pattern[str], among: list[int]) -> list[int]:
        return [c for c in among if self._names[c] and pattern.fullmatch(self._names[c])]

    def _numeric(self) -> list[int]:
        return [column for column in self._numbers if column not in self._roles]

    def _holds_units(self, column: int) -> bool:
        cells = set(self._cells[column])
        if headings.UNIT.fullmatch(self._names[column]):
            # "Unit" also heads the number or the letter of a boiler.
            boiler = re.compile(r"[A-Z]|[^/]*\d[^/]*")
            return not any(map(boiler.fullmatch, cells - {"T"}))
        return bool(cells) and all(map(is_flow, cells))

    def _holds_codes(self, column: int) -> bool:
        cells = set(self._cells[column])
        measured = any(re.fullmatch(r"-?\d+[.,]\d*[1-9]\d*", cell) for cell in cells)
        return len(cells) <= MAX_CODES and not measured

    def _assign_qualities(self) -> None:
        coded = [column for column in self._free() if self._holds_codes(column)]
        named = [c for c in self._named(headings.QUALITY, coded) if self._describes_a_value(c)]
        if opc := self._named(headings.OPC_QUALITY, named):
            # Wonderware's own codes only summarise the OPC ones beside them.
            self._assign(Role.IGNORED, [c for c in named if self._names[c].lower() == "quality"])
            named = [c for c in named if c in opc or c not in self._roles]
        worded = [
            column
            for column in coded
            if Meaning.GOOD in map(quality.meaning_of_word, self._cells[column])
            and not any(map(split_quantity, self._cells[column]))
            and not headings.REMARK.fullmatch(self._names[column])
            and not (self._names[column] and headings.TAG.fullmatch(self._names[column]))
            and (
                (headings.STATUS.fullmatch(self._names[column]) and self._describes_a_value(column))
                or all(map(quality.meaning_of_word, self._cells[column]))
            )
        ]
        self._assign(Role.QUALITY, [*named, *worded])

    def _describes_a_value(self, column: int) -> bool:
        return bool(headings.OF_THE_VALUE.match(self._names[column])) or self._names_a_value(column)

    def _names_a_value(self, column: int) -> bool:
        own = self._names[column]
        others = (
            headings.tag_in(self._names[c]) for c in (*self._numbers, *self._having(Role.VALUE))
        )
        return any(name and name != own and name in own for name in others)

    def _is_bookkeeping(self, column: int) -> bool:
        name, cells = self._names[column], self._cells[column]
        if headings.ROW_NUMBER.fullmatch(name) and all(map(str.isdecimal, cells)):
            counting = all(len(b) < 19 and int(b) == int(a[:19]) + 1 for a, b in pairwise(cells))
            return counting and (bool(name) or column < self._layout.stamps[0][0])
        return bool(headings.REMARK.fullmatch(name))

    def _tags(self) -> list[int]:
        """The columns that name each row's tag. There are none in a log with a column per tag."""
        free, numeric = self._free(), self._numeric()
        if self._having(Role.TAG):
            return []
        values = self._having(Role.VALUE) or self._named(headings.VALUE, free)
        words = [c for c in free if c not in values and not any(map(is_number, self._cells[c]))]
        words = [c for c in words if self._cells[c]]
        if "_field" in self._names:  # InfluxDB tells series apart by all its text columns
            return [c for c in words if self._names[c] != "result"]
        repeated = self._times_repeat()
        one_value = bool(values) or len(numeric) == 1
        if named := self._named(headings.TAG, words):
            return [c for c in named if one_value or repeated or c < min(numeric, default=0)]
        for column in words:
            cells = self._cells[column]
            status = headings.STATUS.fullmatch(self._names[column])
            varied = len(set(cells)) > 1 and len(cells) == len(self._layout.data) and not status
            if varied and (repeated or (values and column < values[0])):
                return [column]
        others = [c for c in free if c not in values]
        numbers = self._named(headings.TAG_NUMBER, others) or self._named(headings.TAG, others)
        return [c for c in numbers[:1] if self._cells[c] and (values or len(numeric) == 2)]

    def _times_repeat(self) -> bool:
        stamp, data = self._layout.stamps[0], self._layout.data
        return len({row[stamp[0]] + row[stamp[-1]] for row in data}) < 0.75 * len(data)

    def _is_status_of_a_value(self, column: int) -> bool:
        """Whether a heading such as COAL_Status belongs to a value, and is no tag of its own."""
        if not (headings.STATUS.fullmatch(self._names[column]) and self._holds_codes(column)):
            return False
        return bool(self._having(Role.TAG)) or self._names_a_value(column)

    def _values(self) -> list[int]:
        free, numeric = self._free(), self._numeric()
        if self._having(Role.TAG):
            named = self._named(headings.VALUE, free)
            return [] if self._having(Role.VALUE) else named[:1] or numeric

        def awaits_numbers(column: int) -> bool:
            """A log may open on empty cells, or on a historian's words for a bad value."""
            meanings = set(map(quality.meaning_of_word, self._cells[column]))
            return bool(self._names[column]) and meanings <= {Meaning.BAD}

        return [c for c in free if c in numeric or awaits_numbers(c)] or [
            c for c in free if self._names[c]
        ]
