"""One tag's time series."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ml.errors import InputError
from ml.readers.log.units import conversion

SHORTEST_DEFAULT_HOLD_S = 600.0
MAX_SAMPLED_STEPS = 1_000_000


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
        first, last = self.times_s[[self.good.argmax(), -1 - self.good[::-1].argmax()]]
        return datetime.fromtimestamp(first, UTC), datetime.fromtimestamp(last, UTC)

    @cached_property
    def longest_hold_s(self) -> float:
        every = 1 + len(self.times_s) // MAX_SAMPLED_STEPS
        steps_s = self.times_s[1::every] - self.times_s[:-1:every]
        usual_s = float(np.median(steps_s)) if len(steps_s) else 0.0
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


def in_time_order(
    times_s: NDArray[np.float64], values: NDArray[np.float64], notices: list[str]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Sort in place, and keep the last of the rows that share a time."""
    if unplaced := int(np.isnan(times_s).sum()):
        notices.append(
            f"Rows left out because their date does not exist, or their time came twice when the "
            f"clocks went back and their order does not say which is meant: {unplaced}."
        )
    if not (times_s[:-1] <= times_s[1:]).all() or unplaced:
        # The sorted values overwrite the order batch by batch, which saves a copy of them.
        order = np.argsort(times_s, kind="stable")
        for batch in np.array_split(order, 64):
            batch.view(np.float64)[:] = values[batch]
        values[:] = order.view(np.float64)
        del order, batch
        times_s.sort()
    times_s, values = times_s[: len(times_s) - unplaced], values[: len(times_s) - unplaced]
    repeated = np.flatnonzero(times_s[:-1] == times_s[1:])
    if conflicts := int((np.abs(values[repeated] - values[repeated + 1]) > 0).sum()):
        if conflicts > 0.3 * len(times_s):
            raise InputError(
                "Most time stamps come several times, with different values. If a spreadsheet "
                "dropped the seconds when it saved the file, export the log again. If each row "
                'names its tag, give that column the role "tag".'
            )
        notices.append(
            f"Time stamps that appear with two different values: {conflicts}. The later row's "
            "value is used."
        )
    if not len(repeated):
        return times_s, values
    return np.delete(times_s, repeated), np.delete(values, repeated)
