"""A stretch of a run, in as much detail as a screen can show."""

import math
from collections import defaultdict
from typing import Any

import numpy as np
from django.db.models import prefetch_related_objects
from numpy.typing import NDArray

from apps.burner.campaigns import spans_of
from apps.burner.lanes import Axis, lane
from apps.burner.models import Run, StateBlock, unpack
from ml.burner.states import UNLABELLED, Reason, State
from ml.burner.truth import Truth


def timeline(run: Run, start_s: float = 0, end_s: float = math.inf) -> dict[str, Any]:
    recordings = {recording.pk: recording for recording in run.recordings}
    prefetch_related_objects(list(recordings.values()), "span_labels")
    axis = Axis(list(recordings.values()))
    start_s, end_s = max(start_s, 0), min(end_s, axis.length_s)
    bucket_s = axis.bucket_s(max(end_s - start_s, 1))
    shown = [
        pk
        for pk, recording, offset_s, length_s in run.blocks.values_list(
            "pk", "recording", "offset_s", "length_s"
        )
        if start_s - length_s < axis.positions[recording] + offset_s < end_s
    ]
    people = {
        pk: Truth(spans=spans_of(r)).from_people(r.seconds + 1) for pk, r in recordings.items()
    }
    lanes: dict[str, list[Any]] = defaultdict(list, model=axis.gaps())
    traces: dict[str, list[float | None]] = defaultdict(list)
    blocks = StateBlock.objects.filter(pk__in=shown)
    for block in sorted(blocks, key=lambda b: axis.positions[b.recording_id] + b.offset_s):
        position_s = axis.positions[block.recording_id] + block.offset_s
        part = slice(max(math.floor(start_s - position_s), 0), math.ceil(end_s - position_s))
        position_s += part.start
        verdicts, reference = unpack(block.verdicts)[part], unpack(block.reference)[part]
        labelled = people[block.recording_id][block.offset_s :][: block.length_s][part]
        for name, states in _lanes(verdicts, reference["from_log"], labelled).items():
            lanes[name] += lane(states, position_s, bucket_s)
        starts = np.arange(0, len(verdicts), bucket_s)
        columns = _traces(verdicts, reference["coal_rate"])
        if traces["at"] and position_s - (traces["at"][-1] or 0) > 2 * bucket_s + 2:
            for name in ("at", *columns):
                traces[name].append(position_s if name == "at" else None)  # a break in the line
        traces["at"] += (position_s + starts + 0.5).tolist()
        for name, values in columns.items():
            traces[name] += _means(values, starts)
    return {"axis": axis.describe(), "lanes": lanes, "traces": traces, "bands": run.bands}


def _lanes(
    verdicts: NDArray[np.void], log: NDArray[Any], people: NDArray[Any]
) -> dict[str, NDArray[Any]]:
    states = verdicts["state"]
    unsure = (verdicts["reason"] != Reason.NONE) & (states != State.NO_SIGNAL)
    uncertain = np.where(unsure, State.STABLE, UNLABELLED)  # any one state: it is drawn in grey
    return {"model": states, "log": log, "people": people, "uncertain": uncertain}


def _traces(verdicts: NDArray[np.void], coal_rate: NDArray[Any]) -> dict[str, NDArray[Any]]:
    seen = verdicts["state"] != State.NO_SIGNAL
    pictured = {
        name: np.where(seen, verdicts[name], np.nan) for name in ("flicker", "frequency_hz")
    }
    return {"coal_rate": coal_rate, **pictured}


def _means(values: NDArray[Any], starts: NDArray[np.intp]) -> list[float | None]:
    known = ~np.isnan(values)
    sums = np.add.reduceat(np.where(known, values, 0).astype(float), starts).tolist()
    counts = np.add.reduceat(known, starts, dtype=int).tolist()
    return [
        round(total / count, 2) if count else None
        for total, count in zip(sums, counts, strict=True)
    ]
