"""Finding the same footage in different files, by its source and its time."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from ml.burner.states.episodes import episodes

MAX_IGNORED_OVERLAP_S = 2
"""Recorders round the times in their file names, so consecutive files can seem to overlap."""
BUCKET_S = 86_400

T = TypeVar("T")
Interval = tuple[int, int]
"""(from, until), in whole seconds from the start of a recording."""


class Position(NamedTuple):
    """Second `t` of a recording shows the moment `origin + t / time_scale` of a source."""

    origin: float = 0.0
    time_scale: float = 1.0


@dataclass(frozen=True)
class Place:
    """Where a recording lies in each source that it shows: a file, or a burner over time."""

    positions: dict[str, Position]
    duration_s: float

    @classmethod
    def of_file(cls, sha256: str, duration_s: float = math.inf, time_scale: float = 1.0) -> Self:
        return cls({sha256: Position(time_scale=time_scale)}, duration_s)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        positions = {source: Position(*each) for source, each in data["positions"].items()}
        return cls(positions, data["duration_s"])

    def buckets(self) -> Iterator[tuple[str, int]]:
        """Two places can overlap only if they share one of these keys."""
        for source, (origin, time_scale) in self.positions.items():
            end = origin if math.isinf(self.duration_s) else origin + self.duration_s / time_scale
            for bucket in range(int(origin // BUCKET_S), int(end // BUCKET_S) + 1):
                yield source, bucket


class Copy(NamedTuple, Generic[T]):
    """Another recording of the same footage. Its second `t` is our `t * ratio + shift_s`."""

    value: T
    ratio: float
    shift_s: float

    def convert(self, offset_s: float) -> float:
        return offset_s * self.ratio + self.shift_s


class FootageIndex(Generic[T]):
    """A value for each of many recordings, to be found from any recording that overlaps it."""

    def __init__(self) -> None:
        self._entries: list[tuple[Place, T]] = []
        self._buckets: dict[tuple[str, int], list[int]] = defaultdict(list)

    def add(self, place: Place, value: T) -> None:
        for key in place.buckets():
            self._buckets[key].append(len(self._entries))
        self._entries.append((place, value))

    def copies(self, place: Place) -> list[Copy[T]]:
        found: dict[int, Copy[T]] = {}
        for source, bucket in place.buckets():
            ours = place.positions[source]
            for number in self._buckets.get((source, bucket), ()):
                other, value = self._entries[number]
                theirs = other.positions[source]
                shift_s = (theirs.origin - ours.origin) * ours.time_scale
                copy = Copy(value, ours.time_scale / theirs.time_scale, shift_s)
                overlap_s = min(copy.convert(other.duration_s), place.duration_s) - max(shift_s, 0)
                if overlap_s > MAX_IGNORED_OVERLAP_S or not shift_s:
                    found.setdefault(number, copy)
        return list(found.values())


class FootageSet(FootageIndex[Sequence[tuple[float, float]]]):
    """Some seconds of some recordings, such as those that a model was trained on."""

    def include(self, place: Place, *, left_out: Sequence[Interval] = ()) -> None:
        edges = [0, *(edge for interval in left_out for edge in interval), place.duration_s]
        pairs = zip(edges[::2], edges[1::2], strict=True)
        self.add(place, [(start_s, end_s) for start_s, end_s in pairs if start_s < end_s])

    def covers(self, place: Place, seconds: int) -> NDArray[np.bool_]:
        """(seconds,): whether any part of each second of a recording is in the set."""
        covered = np.zeros(seconds, bool)
        for copy in self.copies(place):
            for interval in copy.value:
                start_s, end_s = (min(max(copy.convert(edge), 0), seconds) for edge in interval)
                covered[math.floor(start_s) : math.ceil(end_s)] = True
        return covered


def repeated_seconds(places: Sequence[Place]) -> list[list[Interval]]:
    """For each recording, the seconds that an earlier one in the list also shows."""
    earlier, repeated = FootageSet(), []
    for place in places:
        seconds = math.ceil(place.duration_s)
        repeated.append(intervals(earlier.covers(place, seconds)) if earlier.copies(place) else [])
        earlier.include(place)
    return repeated


def as_flags(spans: Sequence[Interval], seconds: int) -> NDArray[np.bool_]:
    flags = np.zeros(seconds, bool)
    for start_s, end_s in spans:
        flags[start_s:end_s] = True
    return flags


def intervals(flags: NDArray[np.bool_]) -> list[Interval]:
    return [(start, end) for flag, start, end in episodes(flags) if flag]


def place_in_record(recording: dict[str, Any]) -> Place:
    """The place of one of a version's `recordings`. Release 0.1.0 recorded only the hash."""
    place = recording.get("place")
    return Place.from_json(place) if place else Place.of_file(recording["sha256"])


def learnt_footage(training_data: dict[str, Any]) -> FootageSet:
    """The footage that a version was trained on, from the `data` of its record."""
    learnt = FootageSet()
    for recording in training_data["recordings"]:
        learnt.include(place_in_record(recording), left_out=recording.get("left_out", ()))
    return learnt
