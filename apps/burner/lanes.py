"""Laying recordings on one time axis, and thinning states to what a screen can show."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from apps.datasets.models import Recording
from apps.plant.models import Site
from ml.burner.episodes import episodes
from ml.burner.states import UNLABELLED, State

MOST_POINTS = 2000
GRAVITY = np.array([UNLABELLED, State.STABLE, State.NO_SIGNAL, State.SEMI_STABLE, State.UNSTABLE])
"""Where several seconds share a pixel, the last of these shows: no flame-out is ever hidden."""


class Axis:
    """Seconds from the first recording's start. Without every start time, they lie end to end."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        self._recordings = recordings
        starts = [recording.start for recording in recordings if recording.start]
        self.origin = min(starts) if len(starts) == len(recordings) else None
        if self.origin:
            positions = [(start - self.origin).total_seconds() for start in starts]
        else:
            positions = list(accumulate((float(r.seconds) for r in recordings[:-1]), initial=0.0))
        self.positions = {r.pk: at for r, at in zip(recordings, positions, strict=True)}
        self.length_s = max(self.positions[r.pk] + r.seconds for r in recordings)

    def bucket_s(self, shown_s: float | None = None) -> int:
        return max(math.ceil((shown_s or self.length_s) / MOST_POINTS), 1)

    def gaps(self) -> list[tuple[int, float, float]]:
        """Bars of no signal between recordings."""
        bars, reached = [], 0.0
        for recording in self._recordings:
            position = self.positions[recording.pk]
            if position - reached > 2:
                bars.append((int(State.NO_SIGNAL), reached, position))
            reached = max(reached, position + recording.seconds)
        return bars

    def describe(self) -> dict[str, Any]:
        # One offset throughout: a clock change inside a campaign must not fold the axis.
        local = self.origin and self.origin.astimezone(Site.current().zone)
        return {
            "origin": local and local.replace(tzinfo=None).isoformat(),
            "zone": local and local.tzname(),
            "length_s": self.length_s,
            "recordings": [
                {"id": r.pk, "name": r.file_name, "at": self.positions[r.pk], "seconds": r.seconds}
                for r in self._recordings
            ],
        }


def lane(states: NDArray[Any], position_s: float, bucket_s: int) -> list[tuple[int, float, float]]:
    """Bars (state, from, to) for seconds that begin at `position_s` on the axis."""
    ranks = np.argsort(GRAVITY)[states + 1]
    gravest = GRAVITY[np.maximum.reduceat(ranks, np.arange(0, len(states), bucket_s))]
    return [
        (state, position_s + start * bucket_s, position_s + min(end * bucket_s, len(states)))
        for state, start, end in episodes(gravest)
        if state != UNLABELLED
    ]
