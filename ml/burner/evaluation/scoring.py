"""Scoring predicted states against labels: per second, and per flame-out event."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ml.burner.evaluation.coal_bands import ten_second_rule
from ml.burner.evaluation.ground_truth import GroundTruth, combined
from ml.burner.states.episodes import episodes
from ml.labels import FLAME_STATES, UNLABELLED, State
from ml.metrics import confusion

States = NDArray[np.int8]

EVENT_TOLERANCE_S = 5
"""An alarm this near a labelled flame-out is not false, because a log's times are not exact."""


class LabelledStates(NamedTuple):
    """One recording's predicted states, and the labels of the same seconds."""

    start_s: float | None
    states: States
    people: States
    reference: NDArray[np.void]
    """From `GroundTruth.reference`."""

    @classmethod
    def of(cls, states: States, truth: GroundTruth, lag_s: float) -> "LabelledStates":
        count = len(states)
        return cls(truth.start_s, states, truth.from_people(count), truth.reference(count, lag_s))

    def without(self, left_out: NDArray[np.bool_]) -> "LabelledStates":
        """The same, as if these seconds had neither a picture nor a label."""
        states, people, reference = self.states.copy(), self.people.copy(), self.reference.copy()
        states[left_out], people[left_out] = State.NO_SIGNAL, UNLABELLED
        reference["from_log"][left_out] = reference["without_lag"][left_out] = UNLABELLED
        return LabelledStates(self.start_s, states, people, reference)

    def counted_spans(self) -> list[tuple[int, int, int, int]]:
        """(from, until, label, state) for the seconds that `with_lag` counts."""
        labels = combined(self.people, self.reference["from_log"])
        return [
            (start, end, int(labels[start]), int(self.states[start]))
            for _, start, end in episodes(labels * len(State) + self.states)
            if labels[start] != UNLABELLED and self.states[start] != State.NO_SIGNAL
        ]


def score(
    predicted: Sequence[States], truths: Sequence[GroundTruth], lag_s: float
) -> dict[str, Any]:
    pairs = zip(predicted, truths, strict=True)
    return score_recordings([LabelledStates.of(states, truth, lag_s) for states, truth in pairs])


def score_recordings(recordings: Sequence[LabelledStates]) -> dict[str, Any]:
    """Score recordings in time order. Empty if no second has both a label and a picture."""
    breaks = _breaks(recordings)

    def joined(parts: Sequence[States], filler: int = UNLABELLED) -> States:
        return np.insert(np.concatenate(parts), breaks, filler)

    states = joined([each.states for each in recordings], State.NO_SIGNAL)
    people = joined([each.people for each in recordings])
    lagged, unlagged = (
        combined(people, joined([each.reference[name] for each in recordings]))
        for name in ("from_log", "without_lag")
    )
    if not (with_lag := agreement(states, lagged))["accuracy"]["total"]:
        return {}
    return {
        "with_lag": with_lag,
        "without_lag": agreement(states, unlagged),
        "papers_way": agreement(ten_second_rule(states), unlagged),
        "events": events(states, lagged),
        "labelled_by_people": int(((people != UNLABELLED) & (states != State.NO_SIGNAL)).sum()),
    }


def agreement(states: States, labels: States) -> dict[str, Any]:
    scored = (labels != UNLABELLED) & (states != State.NO_SIGNAL)
    size = len(FLAME_STATES)
    counts = np.bincount(labels[scored] * size + states[scored], minlength=size**2)
    return confusion(*np.indices((size, size)), classes=size, counts=counts.reshape(size, size))


def events(states: States, labels: States) -> dict[str, Any]:
    """Event-level scores. A flame-out is a labelled unstable run; an alarm is a predicted one."""
    unstable = states == State.UNSTABLE
    warned = unstable | (states == State.SEMI_STABLE)
    warned_from = np.flatnonzero(warned & np.diff(warned, prepend=False))
    ignored = labels == UNLABELLED
    delays, warnings, missed = [], [], 0
    for state, start, end in episodes(labels):
        if state != State.UNSTABLE:
            continue
        ignored[max(start - EVENT_TOLERANCE_S, 0) : end + EVENT_TOLERANCE_S] = True
        if unstable[start:end].any():
            delays.append(int(unstable[start:end].argmax()))
            latest = np.searchsorted(warned_from, start) - 1
            warnings.append(start - int(warned_from[latest]) if start and warned[start - 1] else 0)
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


def _breaks(recordings: Sequence[LabelledStates]) -> list[int]:
    """The positions where consecutive recordings are not contiguous. No event may span one."""
    ends = np.cumsum([len(each.states) for each in recordings]).tolist()
    return [
        end
        for end, (this, following) in zip(ends, pairwise(recordings), strict=False)
        if this.start_s is None
        or following.start_s is None
        or abs(following.start_s - this.start_s - len(this.states)) > 2
    ]
