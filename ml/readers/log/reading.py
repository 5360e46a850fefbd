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
from ml.readers.log.headings import VALUE
from ml.readers.log.layout import Column, find_layout
from ml.readers.log.numbers import decimal_mark_of, is_number, parse_numbers
from ml.readers.log.options import DecimalMark, LogOptions
from ml.readers.log.quality import bad_codes
from ml.readers.log.series import Series
from ml.readers.log.timestamps import Timestamps, joined, written_time
from ml.readers.log.units import conversion
from ml.readers.tables import Row, read_rows, unread_sheets

SAMPLE_ROWS = 600
NO_GOOD_VALUES = "It holds no good values."


@dataclass
class _Cells:
    """A tag's cells, still as text."""

    stamps: Timestamps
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
        if sheets := unread_sheets(self._path):
            notices.append(f"Only the longest sheet was read. Left out: {', '.join(sheets)}.")
        times_s, values = _in_time_order(cells.stamps.utc(options), values, notices)
        if np.isnan(values).all():
            text = next((cell for cell in cells.values if cell and not is_number(cell)), "")
            cause = f' It has text, such as "{text}", in place of numbers.' if text else ""
            raise InputError(f'{NO_GOOD_VALUES[:-1]} of "{tag}".{cause}')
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

    def _rows_of(self, tag: str, column: Column) -> Iterator[tuple[int, Row]]:
        """The tag's rows, with line numbers. A row that does not fit the header is an error."""
        header, time = self._layout.header, column.time[0]
        above = self._sample[: self._layout.first_data_row]
        named = max(map(len, above)) if header[column.value] else None
        previous: Row = []
        for line, row in self._data_rows():
            if header[time] and row[time].strip() == header[time]:
                if self._starts_another_table(row, previous, column):
                    raise InputError(
                        f"Line {line}: another table starts here. Put each table in a file of its "
                        "own, or put them side by side."
                    )
            elif named and len(row) > named and row[named].strip().isdigit():
                raise InputError(
                    f"Line {line} has more cells than there are headings. If its numbers have "
                    "decimal commas, export it with semicolons between the columns."
                )
            elif column.tag is None or row[column.tag].strip() == tag:
                yield line, row
            if row[time]:
                previous = row

    def _starts_another_table(self, row: Row, previous: Row, column: Column) -> bool:
        """Exports that were joined end to end repeat their header, and are still one table."""
        heading, time = self._layout.header[column.value], column.time[0]
        if row[column.value].strip() != heading:
            return True
        if column.tag is not None or not previous or not VALUE.fullmatch(heading):
            return False
        # "Value" names no tag, so the title above it does.
        title = [cell for cell in previous if cell]
        above = self._sample[: self._layout.first_data_row]
        known = any(title == [cell for cell in each if cell] for each in above)
        return not (known or written_time(previous[time].strip()) or is_number(previous[time]))

    def _collect(self, tag: str, column: Column) -> _Cells:
        layout = self._layout
        heading = " ".join(layout.header[part] for part in column.time)
        stamps = Timestamps(numeric=layout.numeric_times, heading=heading)
        cells = _Cells(stamps, unit=column.unit)
        # Where tags share their times, an empty cell only means that another tag changed.
        shared = sum(other.time == column.time for other in layout.columns) > 1
        for line, row in self._rows_of(tag, column):
            value = row[column.value].strip()
            if shared and not value:
                continue
            stamp = row[column.time[0]].strip()
            if len(column.time) > 1:
                stamp = joined(stamp, row[column.time[1]].strip())
            if stamps.add(stamp):
                cells.values.append(value)
                if column.quality is not None:
                    cells.codes.append(row[column.quality].strip())
                if column.units is not None and (unit := row[column.units].strip()) != cells.unit:
                    if conversion(unit, cells.unit) != 1:
                        raise InputError(
                            f"Line {line}: the unit changes from {cells.unit} to {unit}. Export "
                            "the tag in one unit."
                        )
                    cells.unit = unit or cells.unit
            elif is_number(value):
                cells.untimed.append((line, stamp))
        return cells

    def _decimal_mark(self, cells: _Cells, options: LogOptions) -> DecimalMark:
        if options.decimal_mark:
            return DecimalMark(options.decimal_mark)
        data = self._sample[self._layout.first_data_row :]
        return decimal_mark_of(cells.values, neighbours=(cell for row in data for cell in row))


def _untimed_notices(cells: _Cells) -> list[str]:
    """A notice of rows with no time stamp, such as a total. Many such rows are an error."""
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
                "dropped the seconds when it saved the file, export the log again. If each row "
                'names its tag, head that column "Tag" and the values "Value".'
            )
        notices.append(
            f"Time stamps that appear with two different values: {conflicts}. The later row's "
            "value is used."
        )
    return times_s[~repeated], values[~repeated]
