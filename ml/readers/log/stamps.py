"""A column of time stamps, from text to seconds since 1970 in UTC."""

import math
import re
from array import array
from datetime import date

import numpy as np
from numpy.typing import NDArray

from ml.readers.log.clock_changes import to_utc
from ml.readers.log.dates import DATE, parse_dates
from ml.readers.log.options import LogOptions

_CLOCK = (
    r"(?P<hour>[01]?\d|2[0-4])[:.]?(?P<minute>[0-5]\d)(?:[:.]?(?P<second>[0-5]\d(?:[.,]\d+)?))?"
    r"\s*(?:(?P<half>[ap])\.?m\.?)?\s*(?P<zone>(?:Z|UTC|GMT)?(?:[-+]\d\d?(?::?\d\d)?)?)"
)
STAMP = re.compile(rf"(?P<date>{DATE})(?:(?:T|_|,?\s+|\s+at\s+){_CLOCK})?", re.IGNORECASE)
CLOCK = re.compile(rf"(?=\d\d?:){_CLOCK}", re.IGNORECASE)
_COMPACT = re.compile(r"((?:19|20)\d{6})(\d{6})")

DAY_S = 86_400
EPOCH = date(1970, 1, 1)
EXCEL_EPOCH_S = (date(1899, 12, 30) - EPOCH).days * DAY_S
EXCEL_DAYS = (25_569, 73_051)  # 1970 to 2100
EPOCH_SECONDS = (6e8, 4.2e9)  # 1989 to 2103


def counted_time(cell: str) -> tuple[float, bool] | None:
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
    if cell.isdigit() and (compact := _COMPACT.fullmatch(cell)):
        cell = "T".join(compact.groups())
    return STAMP.fullmatch(cell)


class Stamps:
    """Collects a column cell by cell. Dates are read last: only all of them show their order."""

    def __init__(self, *, counted: bool) -> None:
        self._counted = counted
        self._dates = {"1970-01-01": 0}
        self._date_numbers = array("i")
        self._seconds = array("d")
        self._utc_offsets_s = array("d")

    def add(self, cell: str) -> bool:
        """Take a cell, unless it is no time stamp."""
        if match := written_time(cell):
            self._date_numbers.append(self._dates.setdefault(match["date"], len(self._dates)))
            self._seconds.append(_second_of_day(match))
            self._utc_offsets_s.append(_utc_offset_s(match["zone"]))
        elif self._counted and (counted := counted_time(cell)):
            self._date_numbers.append(0)
            self._seconds.append(counted[0])
            self._utc_offsets_s.append(0 if counted[1] else math.nan)
        else:
            return False
        return True

    def utc(self, options: LogOptions) -> NDArray[np.float64]:
        """NaN for a date that does not exist."""
        days = [EPOCH, *parse_dates(list(self._dates)[1:], options.date_order)]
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
    return hours * 3600 + int(minute or 0) * 60 + float((second or "0").replace(",", "."))


def _utc_offset_s(zone: str | None) -> float:
    if not zone:
        return math.nan
    if not (shift := re.search(r"([-+])(\d\d?):?(\d\d)?$", zone)):
        return 0.0
    sign, hours, minutes = shift.groups("0")
    return (int(hours) * 3600 + int(minutes) * 60) * (-1 if sign == "-" else 1)
