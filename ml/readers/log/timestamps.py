"""A column of time stamps, from text to seconds since 1970 in UTC."""

import math
import re
from array import array
from collections.abc import Sequence
from datetime import date, timedelta
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ml.readers.log.clock_changes import to_utc
from ml.readers.log.dates import DATE, parse_dates
from ml.readers.log.options import LogOptions
from ml.readers.log.zones import require_zone, utc_offset_s, zone_in

_CLOCK = (
    r"(?P<hour>[01]?\d|2[0-4])[:.]?(?P<minute>[0-5]\d)"
    r"(?:[:.]?(?P<second>[0-5]\d(?:[.,]\d+|:\d{3})?))?\s*(?:(?P<half>[ap])\.? ?m\.?)?\s*"
    r"(?P<zone>(?:Z|UTC|GMT)?(?:[-+]\d\d?(?::?\d\d)?)?|(?-i:[A-Z]{3,4}))"
)
STAMP = re.compile(rf"'?(?P<date>{DATE})(?:(?:[-T_:]|,?\s+|\s+at\s+){_CLOCK})?", re.IGNORECASE)
CLOCK = re.compile(rf"(?:1899-12-3[01] |1900-01-01 )?(?P<clock>(?=\d\d?:){_CLOCK})", re.IGNORECASE)
"""A time of day, with or without the dummy date that spreadsheets and databases put before it."""
_RESPELLINGS = [
    (re.compile(pattern), spelling)
    for pattern, spelling in (
        (r"((?:19|20)\d{6})(\d{6})", r"\1T\2"),
        (r"(\d\d?:[\d:.]+(?: [AP]M)?),? (.+)", r"\2 \1"),
        (r"\w{3} (\w{3}) +(\d\d?) ([\d:]+(?: \S+)?) (\d{4})", r"\2 \1 \4 \3"),  # Java and C
        (r"(.+[ _T]\d\d)-(\d\d)-(\d\d)", r"\1:\2:\3"),
        (r"(.+?) ?上午 ?(.+)", r"\1 \2 AM"),
        (r"(.+?) ?下午 ?(.+)", r"\1 \2 PM"),
        (r"(.+日) ?(\d\d?)时(\d\d)分(\d\d)秒", r"\1 \2:\3:\4"),
    )
]

DAY_S = 86_400
EPOCH = date(1970, 1, 1)
EXCEL_EPOCH_S = (date(1899, 12, 30) - EPOCH).days * DAY_S
EXCEL_DAYS = (25_569, 73_051)  # 1970 to 2100
EPOCH_SECONDS = (6e8, 4.2e9)  # 1989 to 2103


def numeric_time(cell: str) -> tuple[float, bool] | None:
    """An Excel day number or an epoch count, as (seconds since 1970, whether that is UTC)."""
    try:
        count = float(cell.replace(",", "."))
    except ValueError:
        return None
    if EXCEL_DAYS[0] <= count < EXCEL_DAYS[1]:
        return round(EXCEL_EPOCH_S + count * DAY_S, 3), False
    for per_second in (1, 1e3, 1e6, 1e9):
        if EPOCH_SECONDS[0] <= count / per_second < EPOCH_SECONDS[1]:
            return count / per_second, True
    return None


def written_time(cell: str) -> re.Match[str] | None:
    if (match := STAMP.fullmatch(cell)) or len(cell) < len("20250317140000"):
        return match
    for pattern, spelling in _RESPELLINGS:
        if other := pattern.fullmatch(cell):
            return STAMP.fullmatch(other.expand(spelling))
    return None


def is_whole_day(cell: str) -> bool:
    match = written_time(cell)
    return not _second_of_day(match) if match else cell.isdigit() and len(cell) == 5


def joined(day: str, clock: str) -> str:
    """One time stamp, out of a column of dates and a column of times of day."""
    match = CLOCK.fullmatch(clock)
    return f"{_date_in(day)} {match['clock'] if match else clock}"


@lru_cache(maxsize=64)
def _date_in(cell: str) -> str:
    if match := written_time(cell):
        return match["date"]
    numeric = numeric_time(cell)
    return str(EPOCH + timedelta(seconds=numeric[0])) if numeric else cell


class Timestamps:
    """Collects a column of time stamps. Dates are parsed last: day-month order needs them all."""

    def __init__(self, *, numeric: bool, heading: str = "") -> None:
        self._heading_zone = zone_in(heading)
        self._zones: dict[str, float] = {}
        self._numeric = numeric
        self._dates = {"1970-01-01": 0}
        self._date_numbers = array("i")
        self._seconds = array("d")
        self._utc_offsets_s = array("d")

    def add(self, cell: str) -> bool:
        """Add a cell if it is a time stamp, and return whether it was."""
        if match := written_time(cell):
            self._date_numbers.append(self._dates.setdefault(match["date"], len(self._dates)))
            self._seconds.append(_second_of_day(match))
            self._utc_offsets_s.append(self._offset_s(match["zone"]))
        elif self._numeric and (numeric := numeric_time(cell)):
            self._date_numbers.append(0)
            self._seconds.append(numeric[0])
            self._utc_offsets_s.append(0 if numeric[1] else self._offset_s(None))
        else:
            return False
        return True

    def _offset_s(self, written: str | None) -> float:
        zone = written or self._heading_zone
        if zone not in self._zones:
            self._zones[zone] = utc_offset_s(zone)
        return self._zones[zone]

    def utc(self, options: LogOptions) -> NDArray[np.float64]:
        """(n,): Unix times in seconds. NaN for a date that does not exist, or an ambiguous hour."""
        days = [EPOCH, *parse_dates(list(self._dates)[1:], options.date_order)]
        for zone, offset_s in self._zones.items():
            if zone and math.isnan(offset_s):
                require_zone(zone, options.time_zone, (days[-1] or EPOCH).year)
        midnights = np.array([(day - EPOCH).days * DAY_S if day else np.nan for day in days])
        wall = midnights[np.asarray(self._date_numbers)] + np.asarray(self._seconds)
        offsets = np.asarray(self._utc_offsets_s)
        times: NDArray[np.float64] = wall - offsets
        local = np.isnan(offsets) & ~np.isnan(wall)
        times[local] = to_utc(wall[local], options.time_zone)
        return times


def _second_of_day(match: re.Match[str]) -> float:
    hour, minute, second, half = match.group("hour", "minute", "second", "half")
    hours = int(hour or 0)
    if half:
        hours = hours % 12 + (12 if half in "pP" else 0)
    seconds = float((second or "0").replace(",", ".").replace(":", "."))
    return hours * 3600 + int(minute or 0) * 60 + seconds


def unix_times(cells: Sequence[str], options: LogOptions, heading: str = "") -> NDArray[np.float64]:
    stamps = Timestamps(numeric=False, heading=heading)
    for cell in cells:
        stamps.add(cell)
    return stamps.utc(options)
