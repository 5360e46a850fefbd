"""Finding the header, the time columns and the value columns in a table's first rows."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from ml.errors import InputError
from ml.readers.log.numbers import is_number
from ml.readers.log.stamps import CLOCK, counted_time, written_time
from ml.readers.log.units import is_unit, split_unit
from ml.readers.tables import Row

_TIME = re.compile(r"time|date|datum|zeit|epoch|stamp|^ts?$|时间|日期", re.IGNORECASE)
_TAG = re.compile(r"(tag|var|point|item|signal|variable|sensor)?[ _]?(name)?|测点", re.IGNORECASE)
_VALUE = re.compile(r"(var|tag|process)?[ _]?(value|val|wert|valor|valeur)|数?值", re.IGNORECASE)
_QUALITY = re.compile(r"(.*[ _.:])?(quality|validity)( ?code)?|(is ?)?good|status", re.IGNORECASE)
_UNIT = re.compile(r"units?|uom|eu|eng\.? ?units?", re.IGNORECASE)
HEADER_ROWS = 4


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
    counted_times: bool
    """Whether times are Excel day numbers or epoch counts."""


def find_layout(sample: Sequence[Row]) -> Layout:
    rows = _rectangular(sample)
    times = _columns_of(rows, written_time)
    counted = not times
    is_time: Callable[[str], object] = counted_time if counted else written_time
    if counted:
        named = [
            c for c in _columns_of(rows, counted_time) if any(_TIME.search(r[c]) for r in rows)
        ]
        times = named or [c for c in _columns_of(rows, counted_time) if c == 0]
    if not times:
        raise InputError(
            "No column holds dates and times. A log needs a time stamp, such as "
            "2025-03-17 14:00:00, beside each value."
        )
    first = _first_data_row(rows, times, is_time)
    data = [row for row in rows[first:] if any(is_time(row[column]) for column in times)]
    header, units = _header(rows[:first], times, len(rows[0]))
    clocks = _columns_of(data, CLOCK.fullmatch)
    stamps = [(t, *(c for c in clocks if abs(c - t) == 1))[:2] for t in times]
    others = [c for c in range(len(header)) if c not in times and c not in clocks]
    columns = _long_form(header, data, stamps[0], others) or _wide_form(
        header, units, data, stamps, others
    )
    return Layout(header, first, columns, counted)


def _rectangular(sample: Sequence[Row]) -> list[Row]:
    columns = zip_longest(*sample, fillvalue="")
    return [[cell.strip() for cell in row] for row in zip(*columns, strict=True)]


def _columns_of(rows: Sequence[Row], test: Callable[[str], object]) -> list[int]:
    """The columns where `test` holds about as often as in any, as a title's date does not."""
    hits = Counter(c for row in rows for c, cell in enumerate(row) if cell and test(cell))
    last = {c: n for n, row in enumerate(rows) for c, cell in enumerate(row) if cell and test(cell)}
    main = max(hits, key=lambda c: (hits[c], last[c]), default=0)
    start = next((n for n, row in enumerate(rows) if row[main] and test(row[main])), 0)
    return sorted(c for c in hits if last[c] >= start)


def _first_data_row(rows: list[Row], times: list[int], is_time: Callable[[str], object]) -> int:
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
    return first


def _header(above: list[Row], times: list[int], width: int) -> tuple[Row, Row]:
    """The names and the units, out of the titles and notes above the data."""
    names, units, best = [""] * width, [""] * width, (0, False)
    for row in [row for row in above if any(row)][-HEADER_ROWS:]:
        filled = [cell for column, cell in enumerate(row) if cell and column not in times]
        score = (len(filled), bool(_TIME.search(row[times[0]])) or not row[times[0]])
        if any(names) and filled and 2 * sum(map(is_unit, filled)) >= len(filled):
            units = row
        elif score >= best and not (score == best and _TIME.search(names[times[0]])):
            names, best = row, score
    return names, units


def _long_form(
    header: Row, data: list[Row], time: tuple[int, ...], others: list[int]
) -> list[Column]:
    """A row for each value, with its tag's name beside it."""

    def named(pattern: re.Pattern[str], among: list[int]) -> int | None:
        return next(
            (c for c in among if header[c] and pattern.fullmatch(split_unit(header[c])[0])), None
        )

    numeric = [c for c in others if any(is_number(row[c]) for row in data)]
    words = [c for c in others if c not in numeric and all(row[c] for row in data)]
    quality, units = named(_QUALITY, others), named(_UNIT, others)
    tag, value = named(_TAG, words), named(_VALUE, others)
    if tag is None and len({row[time[0]] + row[time[-1]] for row in data}) < 0.75 * len(data):
        varied = [c for c in words if c not in (quality, units) and len({r[c] for r in data}) > 1]
        tag = next(iter(varied), None)
    if tag is not None and value is None and len(rest := [c for c in numeric if c != quality]) == 1:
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
    """A column for each tag, timed by the nearest time column on its left."""
    qualities = [c for c in others if _QUALITY.fullmatch(header[c])]
    columns: list[Column] = []
    for value in others:
        cells = [row[value] for row in data if row[value]]
        if value in qualities or not (header[value] or any(map(is_number, cells))):
            continue
        if not header[value] and value < stamps[0][0] and all(map(str.isdigit, cells)):
            continue  # row numbers
        name, unit = split_unit(header[value] or f"Column {value + 1}")
        if any(column.name == name for column in columns):
            name = f"{name} (column {value + 1})"
        shared = qualities[0] if len(qualities) == 1 and qualities[0] == others[-1] else None
        columns.append(
            Column(
                name=name,
                unit=unit or units[value].strip("()[]"),
                value=value,
                time=max((stamp for stamp in stamps if stamp[0] < value), default=stamps[0]),
                quality=value + 1 if value + 1 in qualities else shared,
            )
        )
    return columns
