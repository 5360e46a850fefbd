"""Wall-clock times to UTC, through the hour that daylight saving skips and the one it repeats."""

from datetime import UTC, datetime, timedelta

import numpy as np
from numpy.typing import NDArray

from ml.errors import InputError
from ml.readers.log.options import zone_named

QUARTER_S = 900
"""Every zone changes its offset on a quarter of an hour."""


def to_utc(wall_s: NDArray[np.float64], zone_name: str) -> NDArray[np.float64]:
    """Convert local times, given in file order. NaN where a repeated hour stays ambiguous."""
    if not len(wall_s):
        return wall_s
    zone = zone_named(zone_name)
    quarters, which = np.unique(wall_s // QUARTER_S, return_inverse=True)
    clocks = [
        (datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=q * QUARTER_S)).replace(tzinfo=zone)
        for q in quarters.tolist()
    ]
    before, after = (
        np.array(
            [(c.replace(fold=fold).utcoffset() or timedelta()).total_seconds() for c in clocks]
        )
        for fold in (0, 1)
    )
    if len(skipped := np.flatnonzero(before < after)):
        raise InputError(
            f"It has a time near {clocks[skipped[0]]:%Y-%m-%d %H:%M}, which the clocks of "
            f"{zone_name} skipped. Choose the time zone that the log was written in."
        )
    offsets = before[which]
    repeated = np.flatnonzero((before > after)[which])
    days = wall_s[repeated] // 86_400
    for day in np.unique(days):
        rows = repeated[days == day]
        rows = rows[::-1] if wall_s[0] > wall_s[-1] else rows
        second_pass = _second_pass(wall_s[rows], wall_s)
        offsets[rows] += second_pass * (after[which[rows]] - offsets[rows])
    return np.asarray(wall_s - offsets)


def _second_pass(hour_s: NDArray[np.float64], wall_s: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each time in a repeated hour: 1 if the clocks had gone back, 0 if not, else NaN."""
    steps = np.diff(hour_s)
    turns = np.flatnonzero(steps < 0)
    if not len(turns) and len(hour_s) == 2 and steps[0] == 0:
        return np.array([0.0, 1.0])  # an hourly log
    if len(turns) == 1:
        return np.where(np.arange(len(hour_s)) > turns[0], 1.0, 0.0)
    earlier, later = wall_s.min() < hour_s.min(), wall_s.max() > hour_s.max()
    settled = not len(turns) and earlier != later
    return np.full(len(hour_s), float(later) if settled else np.nan)
