"""Scoring predicted states against labels: per second, and per flame-out event."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ml.burner.evaluation.coal_bands import ten_second_rule
from ml.burner.evaluation.ground_truth import GroundTruth
from ml.burner.states.episodes import episodes
from ml.labels import FLAME_STATES, UNLABELLED, State
from ml.metrics import confusion

States = NDArray[np.int8]

EVENT_TOLERANCE_S = 5
"""An alarm this near a labelled flame-out is not false, because a log's times are not exact."""


def score(
    predicted: Sequence[States], truths: Sequence[GroundTruth], lag_s: float
) -> dict[str, Any]:
    """Score recordings in time order. Empty if no second has both a label and a picture."""
    breaks = _breaks(predicted, truths)

    def joined(parts: Sequence[States], filler: int) -> States:
        return np.insert(np.concatenate(parts), breaks, filler)

    states = joined(predicted, State.NO_SIGNAL)
    lagged, unlagged = (
        joined([t.labels(len(p), lag) for t, p in zip(truths, predicted, strict=True)], UNLABELLED)
        for lag in (lag_s, 0)
    )
    if not (with_lag := agreement(states, lagged))["accuracy"]["total"]:
        return {}
    return {
        "with_lag": with_lag,
        "without_lag": agreement(states, unlagged),
        "papers_way": agreement(ten_second_rule(states), unlagged),
        "events": events(states, lagged),
    }


def agreement(states: States, labels: States) -> dict[str, Any]:
    scored = (labels != UNLABELLED) & (states != State.NO_SIGNAL)
    return confusion(labels[scored], states[scored], classes=len(FLAME_STATES))


def events(states: States, labels: States) -> dict[str, Any]:
    """Event-level scores. A flame-out is a labelled unstable run; an alarm is a predicted one."""
    unstable = states == State.UNSTABLE
    not_stable = unstable | (states == State.SEMI_STABLE)
    ignored = labels == UNLABELLED
    delays, warnings, missed = [], [], 0
    for state, start, end in episodes(labels):
        if state != State.UNSTABLE:
            continue
        ignored[max(start - EVENT_TOLERANCE_S, 0) : end + EVENT_TOLERANCE_S] = True
        if unstable[start:end].any():
            delays.append(int(unstable[start:end].argmax()))
            stable_before = np.flatnonzero(~not_stable[:start])
            warnings.append(start - 1 - int(stable_before.max(initial=-1)))
        else:
            missed += 1
    alarms = [run for run in episodes(unstable) if run.state]
    false_alarms = sum(not ignored[run.start : run.end].any() for run in alarms)
    scored_s = int((~ignored & (states != State.NO_SIGNAL)).sum())
    return {
        "caught": len(delays),
        "missed": missed,
        "median_delay_s": float(np.median(delays)) if delays else None,
        "longest_delay_s": max(delays, default=None),
        "median_warning_s": float(np.median(warnings)) if warnings else None,
        "false_alarms": false_alarms,
        "false_alarms_an_hour": 3600 * false_alarms / scored_s if scored_s else None,
    }


def _breaks(predicted: Sequence[States], truths: Sequence[GroundTruth]) -> list[int]:
    """The positions where consecutive recordings are not contiguous. No event may span one."""
    ends = np.cumsum([len(states) for states in predicted]).tolist()
    return [
        end
        for end, states, (this, following) in zip(ends, predicted, pairwise(truths), strict=False)
        if this.start_s is None
        or following.start_s is None
        or abs(following.start_s - this.start_s - len(states)) > 2
    ]
