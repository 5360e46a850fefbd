"""Live pictures: from a camera, or from a recording played at its own pace."""

import math
import threading
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from typing import Protocol

from ml.readers.decoding_slots import decoding_slot
from ml.readers.frames import Frame
from ml.readers.pacing import Backlog
from ml.readers.video import Video


class Feed(Protocol):
    """A frame's `offset_s` is its time in seconds since 1970."""

    working_on_s: float | None
    """The time of the frame that is being decoded or used. None while it waits for the next."""
    last_dropped_s: float
    """The time of the latest frame that was dropped because decoding could not keep up."""

    def frames(self, stop: threading.Event) -> Iterator[Frame]:
        """Yield frames until `stop` is set or a recording ends. A failure raises InputError."""

    def between(self, start_s: float, end_s: float) -> Iterator[Frame]:
        """Decode the frames of a recent period again, for a clip."""


class ReplayFeed:
    """Plays a recording in real time.

    It starts on a whole second, so that each second holds the same frames as in the file.
    """

    def __init__(self, video: Video) -> None:
        # One decoding thread, as for a camera. With many feeds, more threads only add overhead.
        self._video, self.start_s = replace(video, threads=1), 0
        self.working_on_s: float | None = None
        self.last_dropped_s = 0.0

    def frames(self, stop: threading.Event) -> Iterator[Frame]:
        self.start_s = math.ceil(time.time())
        frames = self._timed(self._video.frames())
        frame, backlog = next(frames, None), Backlog()
        try:
            while frame and not stop.wait(max(frame.offset_s - time.time(), 0)):
                self.working_on_s = frame.offset_s
                with decoding_slot(frame.offset_s):
                    if backlog.should_drop(frame.offset_s):
                        self.last_dropped_s = frame.offset_s
                    else:
                        yield frame
                    frame = next(frames, None)
                if frame and frame.offset_s > time.time():
                    self.working_on_s = None
        finally:
            self.working_on_s = None

    def between(self, start_s: float, end_s: float) -> Iterator[Frame]:
        frames = self._timed(self._video.frames_from(max(start_s - self.start_s, 0)))
        return takewhile(lambda frame: frame.offset_s < end_s, frames)

    def _timed(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        return (replace(frame, offset_s=self.start_s + frame.offset_s) for frame in frames)
