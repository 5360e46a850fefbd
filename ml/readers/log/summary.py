"""Summary statistics of a tag, and a check that its log overlaps the video."""

from collections.abc import Sequence
from datetime import datetime, tzinfo
from itertools import pairwise
from typing import Any

import numpy as np

from ml.readers.log.series import Series

Period = tuple[datetime, datetime]

OUTLINE_POINTS = 1500
LARGEST_ZONE_SHIFT_H = 26


def summarise(series: Series, zone: tzinfo) -> dict[str, Any]:
    first, last = (time.astimezone(zone).isoformat() for time in series.span)
    return {
        "tag": series.tag,
        "unit": series.unit,
        "good": int(series.good.sum()),
        "bad": int((~series.good).sum()),
        "first": first,
        "last": last,
        "min": float(np.nanmin(series.values)),
        "max": float(np.nanmax(series.values)),
        "hold_s": series.longest_hold_s,
        "quality_codes": list(series.quality_codes[:20]),
        "notices": list(series.notices),
    }


def downsample_for_plot(series: Series) -> list[tuple[float, float | None]]:
    """Downsample for plotting. Each bucket keeps its minimum, its maximum and one bad value."""
    kept = set()
    count = len(series.values)
    edges = np.linspace(0, count, min(OUTLINE_POINTS, count) + 1).round().astype(int)
    for start, end in pairwise(edges):
        values = series.values[start:end]
        kept.add(start + values.argmin())  # the first NaN, if there is one
        if series.good[start:end].any():
            kept |= {start + np.nanargmin(values), start + np.nanargmax(values)}
    return [
        (float(series.times_s[n]), float(series.values[n]) if series.good[n] else None)
        for n in sorted(kept)
    ]


def overlap_problem(log: Period, recordings: Sequence[Period], zone: tzinfo) -> str:
    """A message on why the log overlaps none of these recordings. Empty if it overlaps one."""
    if not recordings:
        return (
            "No recording has a start time, so the log cannot be lined up. Enter the start times."
        )
    if any(start <= log[1] and log[0] < end for start, end in recordings):
        return ""
    video = min(start for start, _ in recordings), max(end for _, end in recordings)
    spans = [
        " to ".join(f"{time.astimezone(zone):%Y-%m-%d %H:%M}" for time in period)
        for period in (log, video)
    ]
    text = f"The log ({spans[0]}) does not overlap the video ({spans[1]}); times are in {zone}."
    ahead_h = round(((log[0] - video[0]) + (log[1] - video[1])).total_seconds() / 2 / 1800) / 2
    if not 0 < abs(ahead_h) <= LARGEST_ZONE_SHIFT_H:
        return f"{text} Check that it is the right export, and the order of its day and month."
    return (
        f"{text} The log is about {abs(ahead_h):g} h {'ahead' if ahead_h > 0 else 'behind'}, so it "
        "was probably written in another time zone. Choose that zone for the log."
    )
