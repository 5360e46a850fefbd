"""Choosing the few seconds of a recording that are most worth a person's look."""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ml.burner.states.episodes import episodes
from ml.labels import UNLABELLED, State

MIN_SPAN_S = 3
"""A log's times are not exact, so most shorter doubts lie at a change of state."""
CLIP_S = 10
FIRST_CLIPS, ONE_MORE_EVERY_S = 3, 300
"""A long span is sampled by this many clips, and by one more for each such length of it."""


class Doubt(IntEnum):
    """Why a span is worth a look, the most pressing reason first."""

    DISAGREES_ON_UNSTABLE = 0
    DISAGREES = 1
    UNCERTAIN = 2


class DoubtfulSpan(NamedTuple):
    start_s: int
    end_s: int
    state: int
    log_state: int | None
    priority: int
    """The lowest comes first. Each span's first clip comes before any span's second."""


def doubtful_spans(
    states: NDArray[np.int8],
    from_log: NDArray[np.int8],
    uncertain: NDArray[np.bool_],
    *,
    answered: NDArray[np.bool_] | None = None,
) -> Iterator[DoubtfulSpan]:
    """Clips of the seconds that are uncertain or disagree with the log, each with one state."""
    disagrees = (from_log != UNLABELLED) & (from_log != states)
    doubtful = (uncertain | disagrees) & (states != State.NO_SIGNAL)
    if answered is not None:
        doubtful &= ~answered
    pairs = np.where(doubtful, len(State) * (from_log + 1) + states, UNLABELLED)
    for pair, start, end in episodes(pairs):
        state, logged = int(states[start]), int(from_log[start])
        blow_off = (state, logged) == (State.UNSTABLE, State.STABLE)
        if pair == UNLABELLED or (end - start < MIN_SPAN_S and not blow_off):
            continue
        if not disagrees[start]:
            doubt = Doubt.UNCERTAIN
        elif State.UNSTABLE in (state, logged):
            doubt = Doubt.DISAGREES_ON_UNSTABLE
        else:
            doubt = Doubt.DISAGREES
        log_state = None if logged == UNLABELLED else logged
        for number, (start_s, end_s) in enumerate(_clips(start, end)):
            yield DoubtfulSpan(start_s, end_s, state, log_state, number * len(Doubt) + doubt)


def _clips(start_s: int, end_s: int) -> list[tuple[int, int]]:
    """Evenly spaced clips, beginning with the one in the middle."""
    length_s = end_s - start_s
    if length_s <= CLIP_S:
        return [(start_s, end_s)]
    count = min(length_s // CLIP_S, FIRST_CLIPS + length_s // ONE_MORE_EVERY_S)
    order = sorted(range(count), key=lambda number: abs(2 * number + 1 - count))
    middles = (start_s + (2 * number + 1) * length_s // (2 * count) for number in order)
    return [(middle - CLIP_S // 2, middle + CLIP_S // 2) for middle in middles]
