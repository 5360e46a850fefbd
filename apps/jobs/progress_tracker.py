"""Turning a stream of progress reports into what a job's page shows."""

import time
from collections import deque
from collections.abc import Callable
from typing import Any

from ml.progress import Progress

PACE_WINDOW_S = 180
MAX_POINTS = 200


class ProgressTracker:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self.latest = Progress("Starting", 0.0)
        self._pace: deque[tuple[float, float]] = deque()
        self.notices: list[str] = []
        self._losses: dict[str, list[float]] = {}

    def record(self, progress: Progress) -> None:
        now = self._clock()
        # A large jump means that work was found in a cache, so it must not count towards the pace.
        if progress.fraction - self.latest.fraction > 0.1:
            self._pace.clear()
        self.latest = progress
        self._pace.append((now, progress.fraction))
        while now - self._pace[0][0] > PACE_WINDOW_S and len(self._pace) > 2:
            self._pace.popleft()
        if progress.notice:
            self.notices.append(progress.notice)
        if progress.loss is not None:
            self._losses.setdefault(progress.stage, []).append(progress.loss)

    @property
    def seconds_left(self) -> float | None:
        """Estimated from the recent pace. None until there is enough progress to measure."""
        if not self._pace:
            return None
        (then, earlier), (now, done) = self._pace[0], self._pace[-1]
        if now - then < 3 or done <= earlier:
            return None
        return (1 - done) * (now - then) / (done - earlier)

    def fields(self) -> dict[str, Any]:
        return {
            "stage": self.latest.stage,
            "progress": self.latest.fraction,
            "seconds_left": self.seconds_left,
            "notices": list(self.notices),
            "losses": {stage: _downsampled(losses) for stage, losses in self._losses.items()},
        }


def _downsampled(losses: list[float]) -> list[tuple[int, float]]:
    stride = len(losses) // MAX_POINTS + 1
    groups = ((start, losses[start : start + stride]) for start in range(0, len(losses), stride))
    return [(start + len(group), round(sum(group) / len(group), 5)) for start, group in groups]
