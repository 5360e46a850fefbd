"""Two burner models on one campaign."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from apps.burner.models import MINUTE, Run
from apps.burner.timeline.axis import as_spans, longest
from apps.burner.timeline.tracks import Tracks
from apps.registry.comparisons import Comparison
from apps.registry.models import ModelVersion
from ml.labels import FLAME_STATES, UNLABELLED
from ml.metrics import confusion
from ml.significance import blocked_proportion, sign_test

MAX_CHANGES = 12


def latest_run(comparison: Comparison, version: ModelVersion) -> Run | None:
    """One of the whole campaign, decided as it would be live."""
    runs = Run.objects.filter(version=version, dataset=comparison.dataset).live()
    whole = comparison.dataset.recordings.count() if comparison.dataset else 0
    return next((run for run in runs if run.recordings.count() == whole), None)


def outcome(comparison: Comparison) -> dict[str, Any] | None:
    """None until each version has a run. Recordings that either was trained on are left out."""
    if not (runs := comparison.runs(latest_run)):
        return None
    compared = ComparedSeconds(runs)
    fair = compared.fair
    if not fair.any():
        return {"total": 0}
    found = {
        "overlap_s": compared.overlap_s,
        "total": int(fair.sum()),
        "sides": [
            {"run": run, "scores": _scores(compared, states), "cells": run.cells(runs)}
            for run, states in zip(runs, compared.states, strict=True)
        ],
    }
    if not comparison.old:
        return found
    old, new = (fair & (states == compared.labels) for states in compared.states)
    axis = compared.axis
    return found | {
        "difference": sign_test(_in_minutes(old), _in_minutes(new)),
        "changes": {
            name: as_spans(longest(axis.where(one & ~other))[:MAX_CHANGES], axis)
            for name, one, other in (("broken", old, new), ("fixed", new, old))
        },
    }


class ComparedSeconds:
    """The seconds on which runs of one campaign can be compared, all by the freshest labels."""

    def __init__(self, runs: Sequence[Run]) -> None:
        freshest = max(runs, key=lambda run: run.scored_at)
        self.states: list[NDArray[np.int8]] = []
        """What each run decided."""
        seen: NDArray[np.bool_] | bool = True
        for run in runs:  # one at a time, to hold less
            tracks = Tracks(run)
            self.states.append(tracks.model)
            seen = seen & tracks.seen
            if run is freshest:
                self.labels, self.axis = tracks.labels, tracks.axis
        learnt = {each["sha256"] for run in runs for each in run.version.data["recordings"]}
        recordings = self.axis.recordings
        self.overlap_s = sum(r.seconds for r in recordings if r.stored_id in learnt)
        unseen = self.axis.joined(np.full(r.seconds, r.stored_id not in learnt) for r in recordings)
        self.fair = seen & (unseen == 1) & (self.labels != UNLABELLED)


def _in_minutes(flags: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """(minutes, 60), with the last filled up with false."""
    return np.pad(flags, (0, -len(flags) % MINUTE)).reshape(-1, MINUTE)


def _scores(compared: ComparedSeconds, states: NDArray[np.int8]) -> dict[str, Any]:
    """Seconds in a row are alike, so the intervals count by minutes."""
    size = len(FLAME_STATES)
    cells = [
        _in_minutes(compared.fair & (compared.labels == label) & (states == state)).sum(axis=1)
        for label, state in np.ndindex(size, size)
    ]
    matrices = np.column_stack(cells).reshape(-1, size, size)
    right, labelled = matrices.diagonal(axis1=1, axis2=2), matrices.sum(axis=2)
    scores = confusion(*np.indices((size, size)), classes=size, counts=matrices.sum(axis=0))
    return scores | {
        "accuracy": blocked_proportion(right.sum(axis=1), labelled.sum(axis=1)),
        "recall": list(map(blocked_proportion, right.T, labelled.T)),
    }
