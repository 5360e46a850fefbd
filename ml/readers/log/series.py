"""One tag's time series."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ml.readers.log.units import conversion

SHORTEST_DEFAULT_HOLD_S = 600.0


@dataclass(frozen=True, kw_only=True)
class Series:
    tag: str
    unit: str = ""
    times_s: NDArray[np.float64]
    """Unix times, strictly increasing."""
    values: NDArray[np.float64]
    """NaN where the value is bad."""
    hold_s: float | None = None
    quality_codes: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()

    @cached_property
    def good(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.values)

    @property
    def span(self) -> tuple[datetime, datetime]:
        """The times of the first and last good values."""
        first, last = self.times_s[self.good][[0, -1]]
        return datetime.fromtimestamp(first, UTC), datetime.fromtimestamp(last, UTC)

    @cached_property
    def longest_hold_s(self) -> float:
        usual_s = float(np.median(np.diff(self.times_s))) if len(self.times_s) > 1 else 0.0
        return self.hold_s or max(SHORTEST_DEFAULT_HOLD_S, 3 * usual_s)

    def at(self, times_s: NDArray[np.float64]) -> NDArray[np.float64]:
        """The value in force at each time. Historians record on change, so values are held."""
        latest = np.searchsorted(self.times_s, times_s, side="right") - 1
        # The export may simply stop, so its last value lasts no longer than any other did.
        last_hold_s = min(self.longest_hold_s, np.diff(self.times_s).max(initial=1.0))
        hold_s = np.where(latest == len(self.times_s) - 1, last_hold_s, self.longest_hold_s)
        held = (latest >= 0) & (times_s - self.times_s[latest] <= hold_s)
        return np.where(held, self.values[latest], np.nan)

    def in_unit(self, unit: str) -> "Series":
        return replace(self, values=self.values * conversion(self.unit, unit), unit=unit)
