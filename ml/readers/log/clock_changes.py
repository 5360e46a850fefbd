"""Wall-clock times to UTC, through the hour that daylight saving skips and the one it repeats."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

import numpy as np
from numpy.typing import NDArray

from ml.errors import InputError
from ml.readers.log.options import zone_named

QUARTER_S = 900
"""Every zone changes its offset on a quarter of an hour."""
BATCH = 2**18


def to_utc(times_s: NDArray[np.float64], local: NDArray[np.bool_], zone_name: str) -> None:
    """Convert the `local` times, given in file order, in place.

    A time becomes NaN where a repeated hour stays ambiguous.
    """
    if zone_name == "UTC" or not local.any():
        return
    zone = zone_named(zone_name)
    quarters = np.unique(np.concatenate([np.unique(q) for _, q in _quarters(times_s, local)]))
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
    ends = times_s[[local.argmax(), -1 - local[::-1].argmax()]]
    span = times_s.min(where=local, initial=np.inf), times_s.max(where=local, initial=-np.inf)
    twice = []
    for rows, quarter in _quarters(times_s, local):
        which = np.searchsorted(quarters, quarter)
        repeated = (before > after)[which]
        times_s[rows[~repeated]] -= before[which[~repeated]]
        twice.append(rows[repeated])
    repeated_rows = np.concatenate(twice)[:: -1 if ends[0] > ends[1] else 1]
    days = times_s[repeated_rows] // 86_400
    for day in np.unique(days):
        rows = repeated_rows[days == day]
        which = np.searchsorted(quarters, times_s[rows] // QUARTER_S)
        times_s[rows] -= before[which] + _second_pass(times_s[rows], span) * (after - before)[which]


def _quarters(
    times_s: NDArray[np.float64], local: NDArray[np.bool_]
) -> Iterator[tuple[NDArray[np.intp], NDArray[np.float64]]]:
    """The local times' indexes and quarters of an hour, in batches to save memory."""
    for start in range(0, len(times_s), BATCH):
        rows = start + np.flatnonzero(local[start : start + BATCH])
        yield rows, np.floor(times_s[rows] / QUARTER_S)


def _second_pass(hour_s: NDArray[np.float64], span: tuple[float, float]) -> NDArray[np.float64]:
    """For each time in a repeated hour: 1 if the clocks had gone back, 0 if not, else NaN."""
    steps = np.diff(hour_s)
    turns = np.flatnonzero(steps < 0)
    if not len(turns) and len(hour_s) == 2 and steps[0] == 0:
        return np.array([0.0, 1.0])  # an hourly log
    if len(turns) == 1:
        return np.where(np.arange(len(hour_s)) > turns[0], 1.0, 0.0)
    earlier, later = span[0] < hour_s.min(), span[1] > hour_s.max()
    settled = not len(turns) and earlier != later
    return np.full(len(hour_s), float(later) if settled else np.nan)
