"""Comparing two burner models on one campaign."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from apps.burner.block_summaries import MINUTE
from apps.burner.current_scores import update_scores, with_current_scores
from apps.burner.models import Run
from apps.burner.timeline.axis import as_spans, longest
from apps.burner.timeline.tracks import Tracks
from apps.core.csv_export import csv_lines
from apps.registry.comparisons import Comparison
from apps.registry.models import ModelVersion
from ml.burner.table import STATE_SLUGS
from ml.errors import InputError
from ml.labels import FLAME_STATES, UNLABELLED
from ml.metrics import confusion
from ml.significance import blocked_proportion, sign_test

MAX_CHANGES = 12


def latest_run(comparison: Comparison, version: ModelVersion) -> Run | None:
    """The version's latest run that covers every recording and does not use hindsight."""
    runs = Run.objects.filter(version=version, dataset=comparison.dataset).live()
    whole = comparison.dataset.recordings.count() if comparison.dataset else 0
    return next((run for run in runs if run.recordings.count() == whole), None)


def outcome(comparison: Comparison) -> dict[str, Any] | None:
    """Score the versions on footage that neither trained on. None until each has a run."""
    if not (runs := comparison.runs(latest_run)):
        return None
    if job := next(filter(None, (run.scoring_job for run in update_scores(runs))), None):
        return {"scoring_job": job}
    compared = ComparedSeconds(runs)
    comparable = compared.comparable
    if not comparable.any():
        return {"total": 0}
    found = {
        "overlap_s": compared.overlap_s,
        "total": int(comparable.sum()),
        "labelled_by_people": compared.labelled_by_people,
        "unlabelled_s": compared.unlabelled_s,
        "sides": [
            {"run": run, "scores": _scores(compared, states), "cells": run.matrix_links(runs)}
            for run, states in zip(runs, compared.states, strict=True)
        ],
    }
    if not comparison.old:
        return found
    old, new = (comparable & (states == compared.labels) for states in compared.states)
    axis = compared.axis
    return found | {
        "difference": sign_test(_in_minutes(old), _in_minutes(new)),
        "changes": {
            name: as_spans(longest(axis.where(one & ~other))[:MAX_CHANGES], axis)
            for name, one, other in (("broken", old, new), ("fixed", new, old))
        },
    }


class ComparedSeconds:
    """The seconds on which runs can be compared, with the labels of the last run."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self.states: list[NDArray[np.int8]] = []
        """What each run decided."""
        unseen, learnt = np.array(True), np.array(False)
        for run in runs:  # one at a time, to use less memory
            tracks = Tracks(run)
            self.states.append(tracks.model)
            learnt = learnt | tracks.trained_on
            unseen = unseen & tracks.has_signal
            if run is runs[-1]:
                self.labels, self.axis, people = tracks.labels, tracks.axis, tracks.people
            del tracks
        self.overlap_s = int(np.count_nonzero(learnt))
        unseen[learnt] = False
        self.comparable = unseen & (self.labels != UNLABELLED)
        self.unlabelled_s = int(np.count_nonzero(unseen) - np.count_nonzero(self.comparable))
        self.labelled_by_people = int(np.count_nonzero(self.comparable[people != UNLABELLED]))


def as_csv(comparison: Comparison) -> Iterator[str]:
    """`minute` numbers the blocks of seconds that the intervals and the test count as one."""
    if not (runs := comparison.runs(latest_run)):
        raise InputError("Evaluate the versions on this campaign first.")
    compared = ComparedSeconds(list(map(with_current_scores, runs)))
    names = ["label", *["old_state", "new_state"][-len(runs) :]]
    columns, axis = [compared.labels, *compared.states], compared.axis
    minutes = np.arange(len(compared.labels)) // MINUTE

    def rows() -> Iterator[dict[str, Any]]:
        for recording in axis.recordings:
            counted = np.flatnonzero(axis.part(compared.comparable, recording.pk))
            slugs = (STATE_SLUGS[axis.part(each, recording.pk)[counted]] for each in columns)
            blocks = axis.part(minutes, recording.pk)[counted].tolist()
            for offset_s, minute, *states in zip(counted.tolist(), blocks, *slugs, strict=True):
                place = {"source": recording.file_name, "offset_s": offset_s, "minute": minute}
                yield place | dict(zip(names, states, strict=True))

    return csv_lines(["source", "offset_s", "minute", *names], rows())


def _in_minutes(flags: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Reshape to (minutes, 60), padding the last minute with False."""
    return np.pad(flags, (0, -len(flags) % MINUTE)).reshape(-1, MINUTE)


def _scores(compared: ComparedSeconds, states: NDArray[np.int8]) -> dict[str, Any]:
    """Neighbouring seconds are correlated, so confidence intervals use blocks of one minute."""
    size = len(FLAME_STATES)
    cells = [
        _in_minutes(compared.comparable & (compared.labels == label) & (states == state)).sum(
            axis=1
        )
        for label, state in np.ndindex(size, size)
    ]
    matrices = np.column_stack(cells).reshape(-1, size, size)
    right, labelled = matrices.diagonal(axis1=1, axis2=2), matrices.sum(axis=2)
    scores = confusion(*np.indices((size, size)), classes=size, counts=matrices.sum(axis=0))
    return scores | {
        "accuracy": blocked_proportion(right.sum(axis=1), labelled.sum(axis=1)),
        "recall": list(map(blocked_proportion, right.T, labelled.T)),
    }
