"""A long column of time stamps, from text to seconds since 1970 in UTC."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ml.readers.log import timestamps
from ml.readers.log.clock_changes import to_utc
from ml.readers.log.codes import Codebook, Codes
from ml.readers.log.dates import parse_dates
from ml.readers.log.options import LogOptions
from ml.readers.log.shapes import CELL, by_shape, part, span_fields
from ml.readers.log.timestamps import DAY_S, EPOCH, date_in, is_morning, written_time
from ml.readers.log.zones import require_zone, utc_offset_s, zone_in

_PARTS = ("date", "year", "hour", "minute", "second", "fraction", "zone")
_FIELDS = ["afternoon_hours", *span_fields(*_PARTS)]


def unix_times(cells: Sequence[str], options: LogOptions, heading: str = "") -> NDArray[np.float64]:
    """Convert cells that are all a `written_time`."""
    column = TimeColumn(heading)
    column.add(parse_times(pl.Series(cells, dtype=pl.String), numeric=False))
    return column.finish(options)


def join_columns(days: pl.Series, clocks: pl.Series) -> pl.Series:
    dates = days.replace({day: date_in(day) for day in days.unique()})
    return dates + " " + clocks.str.replace(f"^(?:{timestamps.DAY_ZERO})", "")


def parse_times(cells: pl.Series, *, numeric: bool) -> pl.DataFrame:
    """Each cell's `date` and `zone` as text, and its `seconds` from that date's midnight.

    `seconds` is null where the cell is no time. If `numeric`, counts are times too.
    """
    hour, minute, second = (
        part(name).cast(pl.Int32, strict=False).fill_null(0) for name in _PARTS[2:5]
    )
    afternoon, date = pl.col("afternoon_hours"), pl.col("date")
    parts = by_shape(cells, _describe, _FIELDS)
    fraction: pl.Expr = pl.lit(0.0)
    if parts["fraction_end"].max():
        fraction = ("0." + part("fraction")).cast(pl.Float64, strict=False)
    hours = pl.when(afternoon.is_null()).then(hour).otherwise(hour % 12 + afternoon)
    valid = (pl.col("date_end") > 0) & (hour <= 24) & (minute < 60) & (second < 60)
    times = parts.lazy().select(
        CELL,
        date=part("date") + part("year") if parts["year_end"].max() else part("date"),
        seconds=pl.when(valid).then(hours * 3600 + minute * 60 + second + fraction),
        zone=part("zone"),
    )
    if numeric:
        count = pl.col(CELL).str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        excel = count.is_between(*timestamps.EXCEL_DAYS, closed="left")
        epoch = pl.coalesce(
            pl.when((count / unit).is_between(*timestamps.EPOCH_SECONDS)).then(count / unit)
            for unit in timestamps.EPOCH_UNITS
        )
        times = times.select(
            date=date,
            seconds=pl.when(excel)
            .then((timestamps.EXCEL_EPOCH_S + count * DAY_S).round(3))
            .otherwise(pl.coalesce("seconds", epoch)),
            zone=pl.when((date == "") & epoch.is_not_null()).then(pl.lit("Z")).otherwise("zone"),
        )
    return times.select("date", "seconds", "zone").collect(engine="in-memory")


@lru_cache(maxsize=4096)
def _describe(shape: str) -> tuple[Any, ...]:
    match = written_time(shape)
    groups = match.groupdict() if match else {}
    spans = (match.span(name) if match and groups.get(name) else (0, 0) for name in _PARTS)
    afternoon_hours = 12 * (not is_morning(match)) if match and groups.get("half") else None
    return afternoon_hours, *(edge for span in spans for edge in span)


class TimeColumn:
    """Collects batches of `parse_times`. Dates are read last: day-month order needs them all."""

    def __init__(self, heading: str) -> None:
        self._heading_zone = zone_in(heading)
        self._dates, self._zones = Codebook({"": 0}), Codebook()
        self._seconds = bytearray()
        self._codes: list[tuple[Codes, Codes]] = []

    def add(self, parsed: pl.DataFrame) -> None:
        self._seconds += parsed["seconds"].to_numpy().tobytes()
        self._codes.append((self._dates.encode(parsed["date"]), self._zones.encode(parsed["zone"])))

    def finish(self, options: LogOptions) -> NDArray[np.float64]:
        """(n,): Unix times in seconds. NaN for a date that does not exist, or an ambiguous hour."""
        days = [EPOCH, *parse_dates(list(self._dates)[1:], options.date_order)]
        zones = [zone or self._heading_zone for zone in self._zones]
        offsets_s = np.array(list(map(utc_offset_s, zones)))
        for zone, offset_s in zip(zones, offsets_s, strict=True):
            if zone and math.isnan(offset_s):
                require_zone(zone, options.time_zone, (days[-1] or EPOCH).year)
        midnights = np.array([(day - EPOCH).days * DAY_S if day else np.nan for day in days])
        times = np.frombuffer(self._seconds)  # changed in place, as a long log's are large
        local, done = np.empty(len(times), bool), 0
        for dates, zone_codes in self._codes:
            rows = slice(done, done := done + len(dates))
            times[rows] += midnights[dates] - np.nan_to_num(offsets_s)[zone_codes]
            local[rows] = np.isnan(offsets_s)[zone_codes] & ~np.isnan(times[rows])
        to_utc(times, local, options.time_zone)
        return times
