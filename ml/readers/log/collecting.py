"""Collecting one signal's rows into a time series."""

from collections.abc import Mapping
from itertools import chain

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ml.errors import InputError
from ml.readers.log.headings import TIME_ZONE, title_value
from ml.readers.log.layout import Layout
from ml.readers.log.options import LogOptions
from ml.readers.log.quality_columns import QualityColumns
from ml.readers.log.series import Series, in_time_order
from ml.readers.log.signals import Signal
from ml.readers.log.time_column import TimeColumn, join_columns, parse_times
from ml.readers.log.units import factor_between
from ml.readers.log.unused_columns import unused_columns
from ml.readers.log.value_column import ValueColumn, parse_values
from ml.readers.mapping import QuestionError, Role, TableMapping
from ml.readers.table_batches import LINE


class SeriesCollector:
    def __init__(
        self,
        layout: Layout,
        signal: Signal,
        mapping: TableMapping,
        options: LogOptions,
        guessed: Mapping[int, Role],
    ) -> None:
        """`guessed` has the roles that FlameWeb, and not a person, gave."""
        self._layout, self._signal, self._mapping, self._options = layout, signal, mapping, options
        zone = title_value(layout.titles, TIME_ZONE)
        self._times = TimeColumn(" ".join([*(layout.header[c] for c in signal.time), zone]))
        self._values = ValueColumn()
        self._count, self._untimed, self._first_untimed = 0, 0, (0, "")
        self._cell_unit = ""
        self.qualities = QualityColumns(
            layout, signal.qualities, mapping.meanings, options.bad_codes
        )
        self.unused = unused_columns(layout, guessed, signal.value)
        self.questions: list[str] = []
        self.doubtful_columns: set[int] = set()

    def add(self, batch: pl.DataFrame) -> None:
        first, *clock = (batch[str(column)] for column in self._signal.time)
        stamps = join_columns(first, *clock) if clock else first
        for column in self._signal.time_suffixes:
            stamps = stamps + " " + batch[str(column)]
        times = parse_times(stamps, numeric=self._layout.numeric_times)
        values = parse_values(batch[str(self._signal.value)])
        if not (timed := times["seconds"].is_not_null()).all():
            if len(untimed := (~timed & values["value"].is_not_null()).arg_true()):
                found = batch[LINE][untimed[0]], stamps[untimed[0]]
                self._first_untimed = self._first_untimed if self._untimed else found
                self._untimed += len(untimed)
            batch, times, values = (each.filter(timed) for each in (batch, times, values))
        self._count += len(batch)
        self._times.add(times)
        self._values.add(values)
        self.qualities.add(batch, values["value"].is_not_null())
        for units in (values["unit"], *(batch[str(column)] for column in self._signal.units)):
            self._add_units(units, batch[LINE])
        for unused in self.unused:
            unused.add(batch[str(unused.column)], values["value"])

    def series(self, notices: list[str]) -> Series:
        notices = [*self._untimed_notices(), *notices]
        self.questions = self.qualities.questions()
        times_s, values = self._times.finish(self._options), self._good_values()
        ordered = not (times_s[1:] <= times_s[:-1]).any() or not (times_s[1:] >= times_s[:-1]).any()
        for unused in self.unused:
            if question := unused.question(in_time_order=ordered):
                self.questions.append(question)
                self.doubtful_columns.add(unused.column)
        if self.questions:
            raise QuestionError(" ".join(self.questions))
        times_s, values = in_time_order(times_s, values, notices)
        if np.isnan(values).all():
            text = self._values.text[:60]
            cause = f' It has text, such as "{text}", in place of numbers.' if text else ""
            raise InputError(f'It holds no good values of "{self._signal.name}".{cause}')
        return Series(
            tag=self._signal.name,
            unit=self._mapping.unit or self.stated_unit,
            times_s=times_s,
            values=values,
            hold_s=self._options.hold_s,
            quality_codes=self.qualities.codes,
            notices=tuple(notices),
        )

    @property
    def stated_unit(self) -> str:
        return self._cell_unit or self._signal.unit

    def _add_units(self, units: pl.Series, lines: pl.Series) -> None:
        for row in units.arg_unique():
            if unit := units[row].strip("()[]-"):
                if factor_between(unit, self.stated_unit) != 1:
                    raise InputError(
                        f"Line {lines[row]}: the unit changes from {self.stated_unit} to {unit}. "
                        "Export the tag in one unit."
                    )
                self._cell_unit = unit

    def _good_values(self) -> NDArray[np.float64]:
        options, neighbours = self._options, chain.from_iterable(self._layout.data)
        values = self._values.finish(options.decimal_mark, neighbours)
        values[(values < options.valid_low) | (values > options.valid_high)] = np.nan
        self.qualities.mark_bad(values)
        return values

    def _untimed_notices(self) -> list[str]:
        """A notice of rows with no time stamp, such as a total. Many such rows are an error."""
        line, text = self._first_untimed
        if self._untimed > max(5, 0.02 * self._count):
            raise InputError(
                f'Line {line}: "{text[:60]}" is not a date and time, and {self._untimed - 1:,} '
                "more lines are like it. Write times as 2025-03-17 14:00:00."
            )
        notice = f"Rows left out for having no time stamp: {self._untimed}, from line {line}."
        return [notice] if self._untimed else []
