"""From a video's frames to events of fire and of smoke."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

from ml.fire.inference.detections import Detection
from ml.fire.inference.persistence import Tracker
from ml.labels import Hazard

MIN_FRAMES = 3
"""The fewest frames in an event. A glint or a passing lamp seldom lasts for three."""
MAX_GAP_S = 4.5
"""The longest gap between an event's frames. It bridges three missed samples in a row."""


class DecidedFrame(NamedTuple):
    offset_s: float
    fire: bool
    smoke: bool = False
    boxes: tuple[Detection, ...] = ()


class Event(NamedTuple):
    start_s: float
    end_s: float
    frames: int
    label: Hazard


def find_events(frames: Sequence[DecidedFrame]) -> list[Event]:
    """The events in all of a video's frames, sampled once a second. Those of fire come first."""
    in_order = sorted(frames, key=lambda frame: frame.offset_s)
    return [event for hazard in Hazard for event in _events_of(hazard, in_order)]


def _events_of(hazard: Hazard, frames: Sequence[DecidedFrame]) -> list[Event]:
    """An event begins with a detection that persists, and lasts while any detections follow."""
    tracker, starts = Tracker(hazard), set()
    detected = [frame.fire if hazard is Hazard.FIRE else frame.smoke for frame in frames]
    for frame, found in zip(frames, detected, strict=True):
        if track := tracker.look(detected=found, boxes=frame.boxes):
            starts |= {frames[track.first_look].offset_s, frame.offset_s}
    runs: list[list[float]] = []
    for offset_s in (frame.offset_s for frame in compress(frames, detected)):
        if runs and offset_s - runs[-1][-1] <= MAX_GAP_S:
            runs[-1].append(offset_s)
        elif offset_s in starts:
            runs.append([offset_s])
    return [Event(run[0], run[-1] + 1, len(run), hazard) for run in runs if len(run) >= MIN_FRAMES]
