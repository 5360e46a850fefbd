"""A simulated campaign: a recorder's video of a burner, and the historian's log of its mill."""

import csv
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from ml.burner.simulation.scene import FlameRenderer, Scene
from ml.progress import Progress, Report, silent

TAG = "COAL_RATE"
FLAME_OUT_RATE, FULL_RATE = 27.0, 66.0


@dataclass(frozen=True, kw_only=True)
class Campaign:
    feed: tuple[tuple[float, float], ...]
    """(second, t/h) points, interpolated linearly. The campaign ends at the last."""
    blow_offs: tuple[tuple[float, float], ...] = ()
    """(from, until) in seconds: the flame is lost although coal flows."""
    lag_s: float = 5.0
    start: datetime = datetime(2025, 1, 6, 8)
    scene: Scene = Scene()
    frame_rate: int = 25
    seed: int = 0

    @property
    def duration_s(self) -> int:
        return int(self.feed[-1][0])

    def coal_rate(self, time_s: NDArray[np.float64]) -> NDArray[np.float64]:
        seconds, rates = zip(*self.feed, strict=True)
        return np.asarray(np.interp(time_s, seconds, rates))

    def render(self, folder: Path, progress: Report = silent) -> tuple[Path, Path]:
        """Write the video and the log into `folder`, and return their paths."""
        folder.mkdir(parents=True, exist_ok=True)
        video = folder / f"simulated_{self.start:%Y%m%d%H%M%S}.mp4"
        log = folder / "simulated_coal_rate.csv"
        self._write_video(video, progress)
        self._write_log(log)
        return video, log

    def _write_video(self, path: Path, progress: Report) -> None:
        times_s = np.arange(self.duration_s * self.frame_rate) / self.frame_rate
        burning = self.coal_rate(times_s - self.lag_s)
        strength = np.clip((burning - FLAME_OUT_RATE) / (FULL_RATE - FLAME_OUT_RATE), 0, 1)
        alight = np.clip((burning - FLAME_OUT_RATE) / 2 + 0.5, 0, 1)
        for begin_s, end_s in self.blow_offs:
            alight[(begin_s <= times_s) & (times_s < end_s)] = 0
        camera = FlameRenderer(self.scene, np.random.default_rng(self.seed))
        with av.open(str(path), "w") as container:
            stream = container.add_stream("libx264", self.frame_rate, {"preset": "veryfast"})
            assert isinstance(stream, av.VideoStream)
            stream.width, stream.height = self.scene.size
            for number, time_s in enumerate(times_s.tolist()):
                picture = camera.draw(
                    time_s, strength=float(strength[number]), alight=float(alight[number])
                )
                caption = f"SIMULATED {self.start + timedelta(seconds=time_s):%H:%M:%S}"
                cv2.putText(picture, caption, (4, 10), cv2.FONT_HERSHEY_SIMPLEX, 0.3, (235,) * 3)
                container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
                if number % self.frame_rate == 0:
                    progress(Progress("Rendering the simulated video", time_s / self.duration_s))
            container.mux(stream.encode())

    def _write_log(self, path: Path) -> None:
        seconds = np.arange(self.duration_s + 1.0)
        noise = np.random.default_rng(self.seed).normal(1, 0.003, len(seconds))
        with path.open("w", newline="") as file:
            rows = csv.writer(file)
            rows.writerow(["Timestamp", TAG])
            for second, rate in zip(seconds, self.coal_rate(seconds) * noise, strict=True):
                rows.writerow([self.start + timedelta(seconds=second), f"{rate:.2f}"])


TRAINING_DAY = Campaign(
    feed=(
        (0, 62), (60, 64), (68, 44), (105, 38), (112, 0), (150, 0), (157, 37), (190, 43), (198, 61),
        (250, 63), (257, 41), (280, 42), (287, 62), (330, 61),
    ),
    frame_rate=15,
)  # fmt: skip
"""A turn-down to a flame-out, a relight and a dip."""

OTHER_DAY = Campaign(
    feed=(
        (0, 63), (45, 60), (55, 43), (85, 36), (92, 0), (120, 0), (127, 39), (150, 45), (158, 62),
        (200, 64),
    ),
    start=datetime(2025, 1, 8, 13),
    scene=Scene(glow=0.22),
    frame_rate=15,
    seed=1,
)  # fmt: skip
"""The same burner two days later, with different soot and a brighter furnace."""
