"""From a video's frames to fire events."""

from collections.abc import Iterable
from typing import NamedTuple

MIN_FRAMES = 3
"""The fewest fire frames in an event. A glint or a passing lamp seldom lasts for three."""
MAX_GAP_S = 4.5
"""The longest gap between an event's fire frames. It bridges three missed samples in a row."""


class Event(NamedTuple):
    start_s: float
    end_s: float
    frames: int


def fire_events(fire_offsets_s: Iterable[float]) -> list[Event]:
    """Group the offsets of the frames, sampled once a second, that were decided to be fire."""
    runs: list[list[float]] = []
    for offset_s in sorted(fire_offsets_s):
        if not runs or offset_s - runs[-1][-1] > MAX_GAP_S:
            runs.append([])
        runs[-1].append(offset_s)
    return [Event(run[0], run[-1] + 1, len(run)) for run in runs if len(run) >= MIN_FRAMES]
