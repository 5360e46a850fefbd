"""Finding the header, the time columns and the value columns in a table's first rows."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from ml.errors import InputError
from ml.readers.log import headings
from ml.readers.log.numbers import is_number
from ml.readers.log.timestamps import CLOCK, is_whole_day, numeric_time, written_time
from ml.readers.log.units import split_unit
from ml.readers.tables import Row

DATED_TITLE_ROWS = 3
"""The most rows above a header that may hold a date, as a report's period does."""

CellTest = Callable[[str], object]


@dataclass(frozen=True, kw_only=True)
class Column:
    """A column of values, and the other columns that describe them."""

    name: str
    unit: str
    value: int
    time: tuple[int, ...]
    """One column, or a date and a time of day."""
    tag: int | None = None
    """In long form, the column that names each row's tag."""
    quality: int | None = None
    units: int | None = None


@dataclass(frozen=True)
class Layout:
    header: Row
    first_data_row: int
    columns: list[Column]
    numeric_times: bool
    """Whether times are Excel day numbers or epoch counts."""


def find_layout(sample: Sequence[Row]) -> Layout:
    rows = _rectangular(sample)
    top = _header_row(rows)
    times, is_time = _time_columns(rows[top:])
    first = top + _first_data_row(rows[top:], times, is_time)
    data = [row for row in rows[first:] if any(is_time(row[column]) for column in times)]
    used = [c for c in range(len(rows[0])) if c not in times and any(row[c] for row in data)]
    header, units = headings.names_and_units(rows[:first], times[0], used, len(rows[0]))
    clocks = _columns_of(data, CLOCK.fullmatch)
    stamps = _timestamp_columns(data, times, clocks)
    others = [c for c in range(len(header)) if c not in times and c not in clocks]
    columns = _long_form(header, data, stamps[0], others) or _with_unique_names(
        _wide_form(header, units, data, stamps, others), header, rows[:first]
    )
    return Layout(header, first, columns, is_time is numeric_time)


def _rectangular(sample: Sequence[Row]) -> list[Row]:
    columns = zip_longest(*sample, fillvalue="")
    return [[cell.strip() for cell in row] for row in zip(*columns, strict=True)]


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


def _time_columns(rows: list[Row]) -> tuple[list[int], CellTest]:
    def dated(cell: str) -> bool:
        return bool(written_time(cell)) and not CLOCK.fullmatch(cell)

    def most(columns: list[int], test: CellTest) -> int:
        return max((sum(bool(test(row[c])) for row in rows) for c in columns), default=0)

    written = _columns_of(rows, dated)
    counts = _columns_of(rows, numeric_time)
    named = [c for c in counts if any(headings.TIME.search(row[c]) for row in rows)]
    # Over a column of counts, the only written dates may be those of the title.
    if written and 2 * most(written, dated) > most(named, numeric_time):
        return written, dated
    if times := named or [c for c in counts if c == 0]:
        return times, numeric_time
    raise InputError(
        "No column holds dates and times. A log needs a time stamp, such as 2025-03-17 14:00:00, "
        "beside each value, with commas, semicolons or tabs between them."
    )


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


def _first_data_row(rows: list[Row], times: list[int], is_time: CellTest) -> int:
    timed = [any(is_time(row[column]) for column in times) for row in rows]
    first = next(
        (
            number
            for number, row in enumerate(rows)
            if timed[number] and any(is_number(c) for n, c in enumerate(row) if n not in times)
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


def _long_form(
    header: Row, data: list[Row], time: tuple[int, ...], others: list[int]
) -> list[Column]:
    """The columns of a long-form log, with one value and its tag's name per row. Empty if wide."""

    def named(pattern: re.Pattern[str], among: list[int]) -> int | None:
        return next(
            (c for c in among if header[c] and pattern.fullmatch(split_unit(header[c])[0])), None
        )

    numeric = [c for c in others if any(is_number(row[c]) for row in data)]
    quality = named(headings.OPC_QUALITY, others)
    quality = named(headings.QUALITY, others) if quality is None else quality
    units, value = named(headings.UNIT, others), named(headings.VALUE, others)
    words = [c for c in others if c not in (*numeric, quality, units, value)]
    tag = named(headings.TAG, words)
    if tag is None:
        repeated = len({row[time[0]] + row[time[-1]] for row in data}) < 0.75 * len(data)
        filled = [c for c in words if all(row[c] for row in data)]
        varied = [c for c in filled if len({row[c] for row in data}) > 1]
        likely = (c for c in varied if repeated or (value is not None and c < value))
        tag = next(likely, named(headings.TAG_NUMBER, numeric))
    rest = [c for c in numeric if c not in (quality, tag)]
    if tag is not None and value is None and len(rest) == 1:
        value = rest[0]
    if tag is None or value is None:
        return []
    unit = split_unit(header[value])[1]
    return [
        Column(name="", unit=unit, value=value, time=time, tag=tag, quality=quality, units=units)
    ]


def _wide_form(
    header: Row, units: Row, data: list[Row], stamps: list[tuple[int, ...]], others: list[int]
) -> list[Column]:
    """The columns of a wide-form log, one per tag, each paired with its block's time column."""
    valued = [c for c in others if any(is_number(row[c]) for row in data)]
    closing = bool(valued) and valued[-1] < stamps[-1][0] and valued[0] < stamps[0][0]

    def time_of(value: int) -> tuple[int, ...]:
        if closing:
            return min((stamp for stamp in stamps if stamp[0] > value), default=stamps[-1])
        return max((stamp for stamp in stamps if stamp[0] < value), default=stamps[0])

    qualities = [c for c in others if headings.QUALITY.fullmatch(header[c])]
    columns: list[Column] = []
    for value in others:
        cells = [row[value] for row in data if row[value]]
        if value in qualities or not (header[value] or any(map(is_number, cells))):
            continue
        if not header[value] and value < stamps[0][0] and all(map(str.isdigit, cells)):
            continue  # row numbers
        name, unit = split_unit(header[value] or f"Column {value + 1}")
        shared = qualities[0] if len(qualities) == 1 and qualities[0] == others[-1] else None
        columns.append(
            Column(
                name=name,
                unit=unit or units[value].strip("()[]"),
                value=value,
                time=time_of(value),
                quality=value + 1 if value + 1 in qualities else shared,
            )
        )
    return columns


def _with_unique_names(columns: list[Column], header: Row, above: list[Row]) -> list[Column]:
    """Give each column a name of its own, where its heading only says "Value" or is repeated."""
    above = [row for row in above if row is not header]
    plain = [column for column in columns if headings.VALUE.fullmatch(column.name)]
    titled: dict[str, Column] = {}
    for column in columns:
        name, unit = column.name, column.unit
        if column in plain:
            title = headings.block_title(above, column.time[0], column.value, alone=len(plain) == 1)
            name, title_unit = split_unit(title or name)
            unit = unit or title_unit
        if name in titled:
            name = f"{name} (column {column.value + 1})"
        titled[name] = replace(column, name=name, unit=unit)
    return list(titled.values())
