"""Keeping pace with a live feed, through stalls of the network and of this machine."""

import time

STALL_S = 0.5
BURST_S = 2.0
"""Frames that a stall delayed arrive within this long of the stall's end."""
LATE_S, CATCH_UP_S = 1.5, 5.0


class ArrivalClock:
    """Times a frame by its arrival, since cameras' clocks are often wrong.

    Frames that a stall held up arrive together. They are spread by the camera's own time stamps.
    """

    def __init__(self) -> None:
        self._arrived_s = self._at_s = self._stall_s = self._burst_ends_s = 0.0
        self._stamp_s: float | None = None

    def time_of(self, arrived_s: float, stamp_s: float | None) -> float:
        at_s = arrived_s
        if stamp_s is not None and self._stamp_s is not None:
            step_s = stamp_s - self._stamp_s
            if (stall_s := arrived_s - self._arrived_s - max(step_s, 0)) > STALL_S:
                self._stall_s, self._burst_ends_s = stall_s, arrived_s + BURST_S
            if arrived_s < self._burst_ends_s:
                earliest_s = arrived_s - self._stall_s
                at_s = min(max(self._at_s + max(step_s, 0), earliest_s), arrived_s)
            # B-frames are sent after later pictures, so their stamps step back a little.
            stamp_s = self._stamp_s if -1 < step_s < 0 else stamp_s
        self._arrived_s, self._at_s, self._stamp_s = arrived_s, at_s, stamp_s
        return at_s


class Backlog:
    """Decides when to drop frames: not after a short stall, but when decoding stays behind."""

    def __init__(self) -> None:
        self._late_since_s: float | None = None

    def should_drop(self, at_s: float) -> bool:
        """Call this for every frame, just before it is decoded."""
        behind_s, now_s = time.time() - at_s, time.monotonic()
        if behind_s < STALL_S:
            self._late_since_s = None
        if behind_s <= LATE_S:
            return False
        self._late_since_s = self._late_since_s or now_s
        return now_s - self._late_since_s > CATCH_UP_S
