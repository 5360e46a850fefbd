"""Finding the headings, the time columns and the first row of data in a table's first rows."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from pathlib import Path

from ml.errors import InputError
from ml.readers.limits import limits
from ml.readers.log import headings
from ml.readers.log.numbers import is_number, split_quantity
from ml.readers.log.timestamps import CLOCK, is_whole_day, numeric_time, written_time
from ml.readers.mapping import Role, TableMapping, column_names
from ml.readers.tables import Row, Table

DATED_TITLE_ROWS = 3
"""The most rows above a header that may hold a date, as a report's period does."""
MAX_HEAD_CELLS = 200_000

CellTest = Callable[[str], object]


@dataclass(frozen=True, kw_only=True)
class Layout:
    heading_row: int
    """Counted from 1. It is 0 if there are no headings."""
    header: Row
    units: Row
    above: list[Row]
    """The rows before the data."""
    data: list[Row]
    """The first rows of data."""
    stamps: list[tuple[int, ...]]
    """The columns of each time stamp: one, or a date and a time of day."""
    other_times: list[int]
    """Columns of dates or times that belong to no time stamp."""
    time_suffixes: list[int]
    """Columns that hold the AM or PM, or the zone, of the only time stamp."""
    numeric_times: bool = False
    """Whether times are Excel day numbers or epoch counts."""

    @cached_property
    def names(self) -> list[str]:
        return column_names(self.header)

    @property
    def titles(self) -> list[Row]:
        return self.above[: max(self.heading_row - 1, 0)]

    def cells(self, column: int) -> list[str]:
        return [row[column] for row in self.data if row[column]]


def open_log(path: Path, mapping: TableMapping) -> Table:
    """A table whose times run across its columns is turned, so that they run down."""
    table = Table(path, mapping)
    for number, row in enumerate(table.head):
        filled = [cell.strip() for cell in row[:100] if cell.strip()]
        if (dated := sum(map(_is_dated, filled))) > max(2, len(filled) / 2):
            below = (cell.strip() for row in table.head[number + 1 :] for cell in row[:5])
            return table if any(map(_is_dated, below)) else table.transposed(number)
        if dated and any(map(is_number, filled)):
            break
    return table


def find_layout(head: Sequence[Row], mapping: TableMapping) -> Layout:
    if not any(map(any, head)):
        raise InputError("This file is empty.")
    rows = _rectangular(head)
    if (mapping.heading_row or 0) > len(rows):
        raise InputError(f"The heading row must be one of the first {len(rows)} rows.")
    layout = _layout(rows, mapping.heading_row, None)
    given = {c: mapping.roles[name] for c, name in enumerate(layout.names) if name in mapping.roles}
    found = {column for stamp in layout.stamps for column in stamp}
    chosen = {column for column, role in given.items() if role == Role.TIME} - set(
        layout.time_suffixes
    )
    if chosen == found or not (chosen or found & given.keys()):
        return layout
    # A column that a person calls the time replaces a guessed one, but may add a time of day.
    if all(CLOCK.fullmatch(cell) for column in chosen for cell in layout.cells(column)):
        chosen |= found - given.keys()
    return _layout(rows, layout.heading_row, sorted(chosen))


def _layout(rows: list[Row], heading_row: int | None, chosen: list[int] | None) -> Layout:
    top = _header_row(rows) if heading_row is None else max(heading_row - 1, 0)
    times, is_time = _time_columns(rows[top:], chosen)
    if not times:
        return _without_times(rows, heading_row)
    first = max(top + _first_data_row(rows[top:], times, is_time), heading_row or 0)
    data = [row for row in rows[first:] if any(is_time(row[column]) for column in times)]
    used = [c for c in range(len(rows[0])) if c not in times and any(row[c] for row in data)]
    heading_row, header, units = _headings(rows[:first], heading_row, times[0], used, len(rows[0]))
    clocks = [c for c in _columns_of(data, CLOCK.fullmatch) if chosen is None or c in chosen]
    own = [c for c in times if not headings.QUERY_RANGE.fullmatch(header[c])]
    stamps = _timestamp_columns(data, own if own and chosen is None else times, clocks)
    return Layout(
        heading_row=heading_row,
        header=header,
        units=units,
        above=rows[:first],
        data=data,
        stamps=stamps,
        other_times=[c for c in (*times, *clocks) if not any(c in stamp for stamp in stamps)],
        time_suffixes=_time_suffixes(data, header, used) if len(stamps) == 1 else [],
        numeric_times=is_time is numeric_time,
    )


def _without_times(rows: list[Row], heading_row: int | None) -> Layout:
    """Enough of a layout for a person to see the table, and give its columns their roles."""
    if heading_row is None:
        filled = [sum(map(bool, row)) for row in rows]
        heading_row = 1 + next(n for n, count in enumerate(filled) if 2 * count > max(filled))
    blank = [""] * len(rows[0])
    return Layout(
        heading_row=heading_row,
        header=rows[heading_row - 1] if heading_row else blank,
        units=blank,
        above=rows[:heading_row],
        data=[row for row in rows[heading_row:] if any(row)],
        stamps=[],
        other_times=[],
        time_suffixes=[],
    )


def _headings(
    above: list[Row], heading_row: int | None, time: int, used: list[int], width: int
) -> tuple[int, Row, Row]:
    """The number of the heading row, the names of the columns, and their units."""
    names, units = headings.names_and_units(above, time, used, width)
    if heading_row is None:
        heading_row = next((n for n, row in enumerate(above, 1) if row is names), 0)
        last = above[-1] if above else []
        if last and headings.is_header(last, time) and not all(last[c] for c in used):
            heading_row = len(above)
    header = above[heading_row - 1] if heading_row else [""] * width
    if heading_row and not all(header[c] for c in used):
        titles = above[: heading_row - 1] or [[""] * width]
        tags = headings.labelled_row(titles, headings.TAG_LABEL)
        choices = zip(header, tags, names, strict=True)
        header = [own or (tag or name) * (c in used) for c, (own, tag, name) in enumerate(choices)]
        units = units if any(units) else headings.labelled_row(titles, headings.UNIT)
    return heading_row, header, units


def _rectangular(head: Sequence[Row]) -> list[Row]:
    width = max(map(len, head))
    limits().check("columns", width, "columns")
    first = head[: max(MAX_HEAD_CELLS // width, 40)]
    rows = ([] if row and row[0] in headings.ANNOTATIONS else row for row in first)
    columns = zip_longest(*rows, fillvalue="")
    return [[cell.strip() for cell in row] for row in zip(*columns, strict=True)]


def _is_dated(cell: str) -> bool:
    return bool(written_time(cell)) and not CLOCK.fullmatch(cell)


def _header_row(rows: list[Row]) -> int:
    """The index of an unmistakable header row, or 0. Dates in the titles above it are ignored."""
    dated = 0
    for number, row in enumerate(rows):
        below = rows[number + 1 : number + headings.HEADER_ROWS]
        if any(
            headings.is_header(row, c)
            and any(written_time(r[c]) or numeric_time(r[c]) for r in below)
            for c in range(len(row))
        ):
            return number
        dated += any(map(written_time, row))
        if dated > DATED_TITLE_ROWS:
            break
    return 0


def _time_columns(rows: list[Row], chosen: list[int] | None) -> tuple[list[int], CellTest]:
    def most(columns: list[int], test: CellTest) -> int:
        return max((sum(bool(test(row[c])) for row in rows) for c in columns), default=0)

    written, counts = _columns_of(rows, _is_dated), _columns_of(rows, numeric_time)
    named = [c for c in counts if any(headings.TIME.search(row[c]) for row in rows)]
    if chosen is not None:
        written = [c for c in chosen if most([c], _is_dated)]
        named = counts = [c for c in chosen if most([c], numeric_time)]
    # Over a column of counts, the only written dates may be those of the title.
    if written and 2 * most(written, _is_dated) > most(named, numeric_time):
        return written, _is_dated
    return named or [c for c in counts if c == 0], numeric_time


def _columns_of(rows: Sequence[Row], test: CellTest) -> list[int]:
    """The columns where `test` mostly holds. A date in a title or a footer makes none."""
    found = [(n, c) for n, row in enumerate(rows) for c, x in enumerate(row) if x and test(x)]
    hits, last = Counter(c for _, c in found), {c: n for n, c in found}
    main = max(hits, key=lambda c: (hits[c], last[c]), default=0)
    start = next((n for n, c in found if c == main), 0)
    below = Counter(c for n, c in found if n >= start)
    return sorted(
        c for c in below if c == main or 2 * below[c] > sum(bool(row[c]) for row in rows[start:])
    )


def _timestamp_columns(
    data: list[Row], times: list[int], clocks: list[int]
) -> list[tuple[int, ...]]:
    """The columns of each time stamp: a full stamp alone, or a date and the nearest time of day.

    A date-only column that is next to a full stamp is ignored.
    """
    days = [t for t in times if all(is_whole_day(row[t]) for row in data if row[t])]
    stamps: list[tuple[int, ...]] = []
    for time in times:
        near = sorted((abs(c - time), -c) for c in clocks if abs(c - time) == 1 or len(times) == 1)
        if time in days and near:
            stamps.append((time, -near[0][1]))
        elif time not in days or all(t in days or abs(t - time) > 1 for t in times):
            stamps.append((time,))
    return stamps


def _time_suffixes(data: list[Row], header: Row, used: list[int]) -> list[int]:
    def columns(pattern: str) -> list[int]:
        return [c for c in used if all(re.fullmatch(pattern, row[c]) for row in data)]

    zones = columns(r"(UTC|GMT)?[-+]\d\d?:\d\d|(UTC|GMT)([-+]\d+)?")
    zones += [c for c in columns(r"[-+]\d{4}|[A-Z]{2,3}T") if headings.ZONE.search(header[c])]
    return [*columns("[AaPp][Mm]")[:1], *zones[:1]]


def _first_data_row(rows: list[Row], times: list[int], is_time: CellTest) -> int:
    timed = [any(is_time(row[column]) for column in times) for row in rows]
    first = next(
        (
            number
            for number, row in enumerate(rows)
            if timed[number] and any(split_quantity(c) for n, c in enumerate(row) if n not in times)
        ),
        timed.index(True),
    )
    # The log may open on bad values, which are text.
    while first and (timed[first - 1] or not any(rows[first - 1])):
        first -= 1
    # A first row whose time is garbled is still data, and so gets its notice.
    if first == 2 and headings.is_header(rows[0], times[0]):
        return first - any(map(is_number, rows[first - 1]))
    return first
