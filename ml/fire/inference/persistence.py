"""Whether a detection stays in one place from frame to frame, as a real fire or plume does.

It counts looks at frames, not seconds, so it works alike at one frame a second and one a minute.
"""

from collections.abc import Iterable
from typing import NamedTuple

from ml.fire.inference.detections import Detection
from ml.labels import Hazard
from ml.readers.boxes import Edges

MIN_LOOKS = 3
"""A detection persists once it has been seen in one place in this many looks."""
MAX_GAP = 0.05
"""Two boxes are in one place if they are at most this share of the picture apart.

Boxes in neighbouring cells of a model's grid therefore match.
"""
MAX_MISSES = 3
"""A place is forgotten after more looks than this in a row without a detection in it.

A look that finds the hazard only elsewhere counts twice. Detections that take turns between two
places therefore persist, as two fires might, but those that move between three do not.
"""
WHOLE_PICTURE = Edges(0, 0, 1, 1)


class Track(NamedTuple):
    """The detections of one hazard in one place."""

    edges: Edges
    """Those of its latest box, so that it follows a fire that grows or drifts."""
    first_look: int
    """The number of the look that began it, counted from 0."""
    looks: int = 1
    misses: int = 0


class Tracker:
    """Follows one hazard through the frames of one camera or video."""

    def __init__(self, hazard: Hazard) -> None:
        self._hazard = hazard
        self._tracks: list[Track] = []
        self._look = -1

    def look(self, *, detected: bool, boxes: Iterable[Detection]) -> Track | None:
        """Take the next frame. Return the track of its strongest box that persists, if any.

        A detection with no box is of the whole picture. It cannot move, so it persists at once.
        """
        self._look += 1
        places = [box.edges for box in boxes if detected and box.label is self._hazard]
        seen = [self._continued(place) for place in places]
        missed = (
            track._replace(misses=track.misses + (2 if places else 1))
            for track in self._tracks
            if not any(in_one_place(track.edges, place) for place in places)
        )
        self._tracks = seen + [track for track in missed if track.misses <= MAX_MISSES]
        if detected and not places:
            return Track(WHOLE_PICTURE, self._look)
        return next((track for track in seen if track.looks >= MIN_LOOKS), None)

    def _continued(self, place: Edges) -> Track:
        near = [track for track in self._tracks if in_one_place(track.edges, place)]
        if not near:
            return Track(place, self._look)
        longest = max(near, key=lambda track: track.looks)
        return Track(place, longest.first_look, longest.looks + 1)


def in_one_place(one: Edges, other: Edges) -> bool:
    across = max(one.left, other.left) - min(one.right, other.right)
    down = max(one.top, other.top) - min(one.bottom, other.bottom)
    return max(across, down) <= MAX_GAP
