"""Reading one tag out of a historian's export."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ml.errors import InputError
from ml.readers.limits import limits
from ml.readers.log.layout import Column, find_layout
from ml.readers.log.numbers import decimal_mark_of, is_number, parse_numbers
from ml.readers.log.options import DecimalMark, LogOptions
from ml.readers.log.quality import bad_codes
from ml.readers.log.series import Series
from ml.readers.log.stamps import Stamps
from ml.readers.tables import Row, read_rows

SAMPLE_ROWS = 300
NO_GOOD_VALUES = "It holds no good values."


@dataclass
class _Cells:
    """A tag's cells, still as text."""

    stamps: Stamps
    values: list[str] = field(default_factory=list)
    codes: list[str] = field(default_factory=list)
    unit: str = ""
    untimed: list[tuple[int, str]] = field(default_factory=list)
    """Line and text, where a number stands beside something that is no time stamp."""


class Log:
    """A log file: wide, long, or in blocks side by side."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._sample = list(islice(read_rows(path), SAMPLE_ROWS))
        if not any(map(any, self._sample)):
            raise InputError("This file is empty.")
        self._layout = find_layout(self._sample)

    @cached_property
    def _columns(self) -> dict[str, Column]:
        columns = self._layout.columns
        if not columns or (tag := columns[0].tag) is None:
            return {column.name: column for column in columns}
        heading = self._layout.header[tag]
        names = dict.fromkeys(
            row[tag].strip() for _, row in self._data_rows() if row[columns[0].value].strip()
        )
        # WinCC marks its own starts and stops with rows such as $RT_OFF$.
        return {n: columns[0] for n in names if n and n != heading and not n.startswith("$")}

    @property
    def tags(self) -> list[str]:
        if not self._columns:
            raise InputError(NO_GOOD_VALUES)
        return list(self._columns)

    def series(self, tag: str, options: LogOptions) -> Series:
        """The tag's values in time order. An empty `tag` means the only one."""
        tag = self._find(tag)
        column = self._columns[tag]
        cells = self._collect(tag, column)
        values = parse_numbers(cells.values, self._decimal_mark(cells, options))
        values[(values < options.valid_low) | (values > options.valid_high)] = np.nan
        codes = set(cells.codes) - {""}
        if column.quality is not None:
            heading = self._layout.header[column.quality]
            bad = bad_codes(codes, heading=heading, marked=options.bad_codes)
            values[np.fromiter((code in bad for code in cells.codes), bool)] = np.nan
        notices = _untimed_notices(cells)
        times_s, values = _in_time_order(cells.stamps.utc(options), values, notices)
        if np.isnan(values).all():
            raise InputError(f'{NO_GOOD_VALUES[:-1]} of "{tag}".')
        return Series(
            tag=tag,
            unit=cells.unit,
            times_s=times_s,
            values=values,
            hold_s=options.hold_s,
            quality_codes=tuple(sorted(codes)),
            notices=tuple(notices),
        )

    def _find(self, tag: str) -> str:
        tags = self.tags
        if tag in tags:
            return tag
        wanted = tag.strip().casefold()
        if len(alike := [name for name in tags if wanted in ("", name.casefold())]) == 1:
            return alike[0]
        listed = ", ".join(tags[:12]) + (f" and {len(tags) - 12} more" if len(tags) > 12 else "")
        problem = f'It has no tag "{tag}".' if tag else "It has several tags."
        raise InputError(f"{problem} Choose one of: {listed}.")

    def _data_rows(self) -> Iterator[tuple[int, Row]]:
        width, limit = len(self._layout.header), limits()
        rows = enumerate(read_rows(self._path), 1)
        for line, row in islice(rows, self._layout.first_data_row, None):
            if line > limit.rows:
                limit.check("rows", line, "rows")
            yield line, row + [""] * (width - len(row))

    def _collect(self, tag: str, column: Column) -> _Cells:
        cells = _Cells(Stamps(counted=self._layout.counted_times), unit=column.unit)
        for line, row in self._data_rows():
            value = row[column.value].strip()
            # In a wide log, an empty cell only means that another tag changed.
            if not value or (column.tag is not None and row[column.tag].strip() != tag):
                continue
            stamp = " ".join([row[part].strip() for part in column.time])
            if cells.stamps.add(stamp):
                cells.values.append(value)
                if column.quality is not None:
                    cells.codes.append(row[column.quality].strip())
                if column.units is not None:
                    cells.unit = row[column.units].strip() or cells.unit
            elif is_number(value):
                cells.untimed.append((line, stamp))
        return cells

    def _decimal_mark(self, cells: _Cells, options: LogOptions) -> DecimalMark:
        if options.decimal_mark:
            return DecimalMark(options.decimal_mark)
        data = self._sample[self._layout.first_data_row :]
        return decimal_mark_of(cells.values, neighbours=(cell for row in data for cell in row))


def _untimed_notices(cells: _Cells) -> list[str]:
    """A total under the table is left out with a notice. Many such rows are a fault."""
    if not cells.untimed:
        return []
    line, text = cells.untimed[0]
    if len(cells.untimed) > max(5, 0.02 * len(cells.values)):
        raise InputError(
            f'Line {line}: "{text}" is not a date and time, and {len(cells.untimed) - 1:,} more '
            "lines are like it. Write times as 2025-03-17 14:00:00."
        )
    return [f"Rows left out for having no time stamp: {len(cells.untimed)}, from line {line}."]


def _in_time_order(
    times_s: NDArray[np.float64], values: NDArray[np.float64], notices: list[str]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Sort, and keep the last of the rows that share a time."""
    if unplaced := int(np.isnan(times_s).sum()):
        notices.append(
            f"Rows left out because their date does not exist, or their time came twice when the "
            f"clocks went back and their order does not say which is meant: {unplaced}."
        )
    order = np.argsort(times_s, kind="stable")[: len(times_s) - unplaced]
    times_s, values = times_s[order], values[order]
    repeated = np.diff(times_s, append=np.inf) == 0
    if conflicts := int((np.abs(np.diff(values, append=0)) > 0)[repeated].sum()):
        if conflicts > 0.3 * len(times_s):
            raise InputError(
                "Most time stamps come several times, with different values. If a spreadsheet "
                "dropped the seconds when it saved the file, export the log again."
            )
        notices.append(
            f"Times with two different values, of which the later row counts: {conflicts}."
        )
    return times_s[~repeated], values[~repeated]
