"""A stretch of a run, in as much detail as a screen can show."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from apps.burner.models import MINUTE, TRACES, Run, StateBlock, traces_of, unpack
from apps.burner.timeline.axis import Axis, bucket_for, lane
from apps.burner.timeline.tracks import Tracks

MAX_FULL_DETAIL_S = 12 * 3600


def timeline(run: Run, start_s: float = 0, end_s: float = math.inf) -> dict[str, Any]:
    tracks = Tracks(run)
    axis = tracks.axis
    start_s = min(max(math.floor(start_s), 0), axis.length_s - 1)
    end_s = max(min(end_s, axis.length_s), start_s + 1)
    lanes = {
        "model": np.concatenate([axis.gaps(), axis.stretches(tracks.model)]),
        "log": axis.stretches(tracks.log),
        "people": axis.stretches(tracks.people),
        "uncertain": axis.where(tracks.uncertain == 1),
    }
    return {
        "axis": axis.describe(),
        "lanes": {name: lane(stretches, start_s, end_s) for name, stretches in lanes.items()},
        "traces": _traces(run, axis, start_s, end_s),
        "bands": run.bands,
    }


def _traces(run: Run, axis: Axis, start_s: float, end_s: float) -> dict[str, list[float | None]]:
    """Each trace's mean in equal buckets. None breaks the line."""
    step_s = 1 if end_s - start_s <= MAX_FULL_DETAIL_S else MINUTE
    bucket_s = step_s * math.ceil(bucket_for(end_s - start_s) / step_s)
    count = math.ceil((end_s - start_s) / bucket_s)
    places = {
        pk: axis.positions[recording] + offset_s
        for pk, recording, offset_s, length_s in run.blocks.order_by().values_list(
            "pk", "recording", "offset_s", "length_s"
        )
        if start_s - length_s < axis.positions[recording] + offset_s < end_s
    }
    parts = _samples(run, list(places), step_s)
    samples = np.concatenate([np.zeros((0, len(TRACES))), *parts.values()])
    times = [places[pk] + step_s * np.arange(len(part)) + 0.5 for pk, part in parts.items()]
    buckets = ((np.concatenate([[], *times]) - start_s) // bucket_s).astype(int)
    traces = {"at": (start_s + (np.arange(count) + 0.5) * bucket_s).tolist()}
    for name, values in zip(TRACES, samples.T, strict=True):
        known = ~np.isnan(values) & (buckets >= 0) & (buckets < count)
        sums = np.bincount(buckets[known], values[known], count).tolist()
        sizes = np.bincount(buckets[known], minlength=count).tolist()
        traces[name] = [round(s / n, 2) if n else None for s, n in zip(sums, sizes, strict=True)]
    return traces


def _samples(run: Run, blocks: list[int], step_s: int) -> dict[int, NDArray[np.float32]]:
    if step_s == MINUTE:
        wanted = set(blocks)
        return {
            pk: np.frombuffer(minutes, np.float32).reshape(-1, len(TRACES))
            for pk, minutes in run.blocks.values_list("pk", "minutes")
            if pk in wanted
        }
    rows = StateBlock.objects.filter(pk__in=blocks).values_list("pk", "predictions", "reference")
    return {
        pk: traces_of(unpack(predictions), unpack(reference)) for pk, predictions, reference in rows
    }
