"""The trials' inputs. It imports no large library, so that a baseline's process stays untuned."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

VIDEO_SIZE, FRAME_RATE = (960, 576), 25
IMAGE_SIZE = (512, 384)
BATCH = 16


@dataclass(frozen=True, kw_only=True)
class Workload:
    drawn_s: int
    video_s: int
    """The video's length. Its `drawn_s` simulated seconds are repeated to fill it."""
    images: int
    epoch: int
    """Examples in an epoch of a fire network. The auto-encoder has the video's seconds."""
    rounds: int
    live_s: int
    live_tries: int


FULL = Workload(drawn_s=10, video_s=60, images=80, epoch=32, rounds=3, live_s=15, live_tries=5)
QUICK = Workload(drawn_s=4, video_s=20, images=10, epoch=4, rounds=1, live_s=3, live_tries=1)


@dataclass(frozen=True)
class Inputs:
    folder: Path
    workload: Workload
    own_images: tuple[Path, ...] = ()
    own_model: bool = False
    """Whether the user gave a fire model, which has been copied to `fire_model`."""

    @property
    def video(self) -> Path:
        return self.folder / "video.mp4"

    @property
    def frames(self) -> list[Path]:
        """The video's mean frames."""
        return [self.folder / f"frame-{n}.png" for n in range(self.workload.video_s)]

    @property
    def drawn_images(self) -> list[Path]:
        return [self.folder / f"image-{n}.jpg" for n in range(self.workload.images)]

    @property
    def images(self) -> list[Path]:
        return list(self.own_images) or self.drawn_images

    @property
    def epoch(self) -> list[Path]:
        return self.drawn_images[: self.workload.epoch]

    @property
    def burner_model(self) -> Path:
        return self.folder / "burner.safetensors"

    @property
    def fire_model(self) -> Path:
        return self.folder / "fire.safetensors" if self.own_model else self.untrained_resnet_model

    @property
    def untrained_resnet_model(self) -> Path:
        return self.folder / "resnet.safetensors"


@dataclass
class Stopwatch:
    rate: float = 0.0
    """Items processed per second."""


@contextmanager
def timing(count: int) -> Iterator[Stopwatch]:
    stopwatch, began = Stopwatch(), time.perf_counter()
    yield stopwatch
    stopwatch.rate = count / (time.perf_counter() - began)
