"""A stretch of a run, in as much detail as a screen can show."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from apps.burner.block_summaries import (
    AVERAGED,
    MINUTE,
    TRACES,
    split_stability,
    traces_of,
    unpack_minutes,
)
from apps.burner.models import Run, StateBlock, unpack
from apps.burner.timeline.axis import SEVERITY, Axis, bucket_for, lane
from apps.burner.timeline.tracks import Tracks
from ml.burner.camera.view_condition import ViewCondition
from ml.burner.evaluation.firing import Firing
from ml.burner.states.causes import Cause

MAX_FULL_DETAIL_S = 12 * 3600
SEVERITIES: dict[str, tuple[int, ...]] = {
    "view": (ViewCondition.OK, ViewCondition.DIRTY, ViewCondition.MOVED),
    # Where a pixel holds both, "off" would excuse a flame-out that came while the burner fired.
    "firing": (Firing.OFF, Firing.FIRING),
}
"""The counterparts of SEVERITY, for the lanes that hold no states."""


def timeline(run: Run, start_s: float = 0, end_s: float = math.inf) -> dict[str, Any]:
    tracks = Tracks(run)
    axis = tracks.axis
    start_s = min(max(math.floor(start_s), 0), axis.length_s - 1)
    end_s = max(min(end_s, axis.length_s), start_s + 1)
    lanes = {
        "model": np.concatenate([axis.gaps(), axis.stretches(tracks.model)]),
        "log": axis.stretches(tracks.log),
        "people": axis.stretches(tracks.people),
        **{name: tracks.flagged(name) for name in ("uncertain", "view", "firing")},
    }
    return {
        "axis": axis.describe(),
        "lanes": {
            name: lane(stretches, start_s, end_s, SEVERITIES.get(name, SEVERITY))
            for name, stretches in lanes.items()
        },
        "traces": _traces(run, axis, start_s, end_s),
        "bands": run.bands,
    }


def _traces(run: Run, axis: Axis, start_s: float, end_s: float) -> dict[str, Any]:
    """The traces in equal buckets: means, but the lowest stability. None breaks the line."""
    step_s = 1 if end_s - start_s <= MAX_FULL_DETAIL_S else MINUTE
    bucket_s = step_s * math.ceil(bucket_for(end_s - start_s) / step_s)
    count = math.ceil((end_s - start_s) / bucket_s)
    blocks = run.blocks.order_by().values_list("pk", "recording", "offset_s", "length_s")
    places, lengths_s = {}, {}
    for pk, recording, offset_s, length_s in blocks:
        if start_s - length_s < (place := axis.positions[recording] + offset_s) < end_s:
            places[pk], lengths_s[pk] = place, length_s
    parts = _samples(run, lengths_s, step_s)
    samples = np.concatenate([np.zeros((0, len(TRACES))), *parts.values()])
    times = [places[pk] + step_s * np.arange(len(part)) + 0.5 for pk, part in parts.items()]
    since_s = np.concatenate([[], *times]) - start_s
    # A minute that begins before the range and ends within it belongs to the first bucket.
    shown = (since_s >= 1 - step_s) & (since_s < count * bucket_s)
    samples, buckets = samples[shown], (since_s[shown].clip(min=0) // bucket_s).astype(int)
    traces = {"bucket_s": bucket_s, "at": (start_s + (np.arange(count) + 0.5) * bucket_s).tolist()}
    for name, values in zip(AVERAGED, samples.T, strict=False):
        known = ~np.isnan(values)
        sums = np.bincount(buckets[known], values[known], count).tolist()
        sizes = np.bincount(buckets[known], minlength=count).tolist()
        traces[name] = [round(s / n, 2) if n else None for s, n in zip(sums, sizes, strict=True)]
    return traces | _lowest_stability(samples[:, -1], buckets, count)


def _lowest_stability(
    values: NDArray[np.float64], buckets: NDArray[np.int64], count: int
) -> dict[str, Any]:
    """Each bucket's lowest index and its causes, since a mean would hide a short dip."""
    lowest = np.full(count, np.nan)
    np.fmin.at(lowest, buckets, values)
    pairs = [(None, 0) if math.isnan(each) else split_stability(each) for each in lowest.tolist()]
    texts = {causes: Cause(causes).text for causes in {causes for _, causes in pairs}}
    return {
        "stability": [index for index, _ in pairs],
        "causes": [texts[causes] for _, causes in pairs],
    }


def _samples(run: Run, lengths_s: dict[int, int], step_s: int) -> dict[int, NDArray[np.float32]]:
    """The traces of the blocks whose lengths are given."""
    if step_s == MINUTE:
        return {
            pk: unpack_minutes(minutes, lengths_s[pk])
            for pk, minutes in run.blocks.values_list("pk", "minutes")
            if pk in lengths_s
        }
    rows = StateBlock.objects.filter(pk__in=lengths_s).values_list("pk", "predictions", "reference")
    return {
        pk: traces_of(unpack(predictions), unpack(reference)) for pk, predictions, reference in rows
    }
