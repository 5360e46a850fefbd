"""Laying recordings on one time axis, and thinning states to what a screen can show."""

import math
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from apps.datasets.models import Recording
from apps.plant.models import Site
from ml.burner.states.episodes import episodes
from ml.labels import UNLABELLED, State

MAX_POINTS = 2000
SEVERITY = (State.STABLE, State.NO_SIGNAL, State.SEMI_STABLE, State.UNSTABLE)
"""Where seconds share a pixel, the state latest in this order shows, so no flame-out is hidden."""
STRETCH = np.dtype(
    [("state", "i1"), ("start", "f8"), ("end", "f8"), ("recording", "i8"), ("offset_s", "i8")]
)
Stretches = NDArray[np.void]
"""Unbroken runs of one value, of type STRETCH. `start` and `end` are positions on the axis."""
Bar = tuple[int, float, float]


class Axis:
    """Seconds from the first recording's start. If any start is unknown, they lie end to end."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        self.recordings = recordings
        starts = [recording.start for recording in recordings if recording.start]
        self.origin = min(starts) if len(starts) == len(recordings) else None
        if self.origin:
            positions = [(start - self.origin).total_seconds() for start in starts]
        else:
            positions = list(accumulate((float(r.seconds) for r in recordings[:-1]), initial=0.0))
        self.positions = {r.pk: at for r, at in zip(recordings, positions, strict=True)}
        self.length_s = max(self.positions[r.pk] + r.seconds for r in recordings)
        # One place is left empty after each recording, so that no stretch spans two.
        self._firsts = np.cumsum([0, *(recording.seconds + 1 for recording in recordings)])
        firsts = zip(recordings, self._firsts.tolist(), strict=False)
        self._slices = {r.pk: slice(first, first + r.seconds) for r, first in firsts}

    def joined(self, parts: Iterable[NDArray[Any]] = ()) -> NDArray[np.int8]:
        """Join each recording's per-second values into one array. Other places are UNLABELLED."""
        whole = np.full(self._firsts[-1], UNLABELLED, np.int8)
        for recording, part in zip(self.recordings, parts, strict=False):
            self.put(whole, part, recording=recording.pk)
        return whole

    def put(
        self, joined: NDArray[np.int8], values: NDArray[Any], *, recording: int, offset_s: int = 0
    ) -> None:
        """Write some of a recording's seconds. Any beyond its end are left out."""
        room = joined[self._slices[recording]][offset_s : offset_s + len(values)]
        room[:] = values[: len(room)]

    def part(self, joined: NDArray[Any], recording: int) -> NDArray[Any]:
        return joined[self._slices[recording]]

    def stretches(self, joined: NDArray[np.int8]) -> Stretches:
        edges = np.concatenate([[0], np.flatnonzero(joined[1:] != joined[:-1]) + 1, [len(joined)]])
        kept = joined[edges[:-1]] != UNLABELLED
        firsts, lengths = edges[:-1][kept], np.diff(edges)[kept]
        which = np.searchsorted(self._firsts, firsts, "right") - 1
        found = np.zeros(len(firsts), STRETCH)
        found["state"], found["offset_s"] = joined[firsts], firsts - self._firsts[which]
        found["recording"] = np.array(list(self.positions))[which]
        found["start"] = np.array(list(self.positions.values()))[which] + found["offset_s"]
        found["end"] = found["start"] + lengths
        return found

    def where(self, chosen: NDArray[np.bool_]) -> Stretches:
        return self.stretches(chosen.astype(np.int8) - np.int8(1))

    def gaps(self) -> Stretches:
        """The gaps between recordings, as stretches of no signal."""
        found, reached = [], 0.0
        for recording in self.recordings:
            position = self.positions[recording.pk]
            if position - reached > 2:
                found.append((State.NO_SIGNAL, reached, position, 0, 0))
            reached = max(reached, position + recording.seconds)
        return np.array(found, STRETCH)

    def describe(self) -> dict[str, Any]:
        # One UTC offset throughout, so that a change of clocks cannot make the axis run backwards.
        local = self.origin and self.origin.astimezone(Site.current().zone)
        return {
            "origin": local and local.replace(tzinfo=None).isoformat(),
            "zone": local and local.tzname(),
            "length_s": self.length_s,
            "recordings": [
                {"id": r.pk, "name": r.file_name, "at": self.positions[r.pk], "seconds": r.seconds}
                for r in self.recordings
            ],
        }


def bucket_for(shown_s: float) -> int:
    return max(math.ceil(shown_s / MAX_POINTS), 1)


def lane(
    stretches: Stretches, start_s: float, end_s: float, severity: Sequence[int] = SEVERITY
) -> list[Bar]:
    """Bars (value, from, to) for a part of the axis, no finer than a screen can show."""
    shown = stretches[(stretches["end"] > start_s) & (stretches["start"] < end_s)]
    starts, ends = (np.clip(shown[edge], start_s, end_s) for edge in ("start", "end"))
    if (bucket_s := bucket_for(end_s - start_s)) == 1:
        return list(zip(shown["state"].tolist(), starts.tolist(), ends.tolist(), strict=True))
    firsts, lasts = np.floor((starts - start_s) / bucket_s), np.ceil((ends - start_s) / bucket_s)
    most_severe = np.full(MAX_POINTS + 2, UNLABELLED)
    for state in severity:
        opened, closed = (
            np.bincount(edge[shown["state"] == state].astype(int), minlength=len(most_severe))
            for edge in (firsts, lasts)
        )
        most_severe[np.cumsum(opened - closed) > 0] = state
    return [
        (state, start_s + first * bucket_s, min(start_s + last * bucket_s, end_s))
        for state, first, last in episodes(most_severe)
        if state != UNLABELLED
    ]


def longest(stretches: Stretches) -> Stretches:
    return stretches[np.argsort(stretches["start"] - stretches["end"], kind="stable")]


def as_spans(stretches: Stretches, axis: Axis) -> list[dict[str, Any]]:
    """For templates/burner/_spans.html."""
    recordings = {recording.pk: recording for recording in axis.recordings}
    return [
        {
            "start": start,
            "end": end,
            "length_s": end - start,
            "recording": recording,
            "offset_s": offset_s,
            "middle_s": offset_s + int(end - start) // 2,
            "name": recordings[recording].file_name,
        }
        for _, start, end, recording, offset_s in stretches.tolist()
    ]
