"""Per-second records on disk, so that a video is decoded once and never held in memory."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ml.burner.features.preprocessing import Preprocessing
from ml.burner.features.seconds import SECOND, Seconds, reduce_to_seconds
from ml.burner.view import View
from ml.progress import Progress, Report, silent
from ml.readers.frames import Frame
from ml.readers.video import Video

CACHE_VERSION = 1
"""Raise this when a change alters the records, so that older ones are not reused."""


@dataclass(frozen=True)
class SecondCache:
    """The per-second records of one video and one view, cached in a file in `folder`."""

    video: Video
    view: View
    folder: Path
    key: str
    """Identifies the video's content."""
    preprocessing: Preprocessing = Preprocessing()
    """When classifying, pass the model's own `preprocessing`."""

    def read(self, *, duration_s: float, progress: Report = silent) -> Seconds:
        """The records, memory-mapped. The video is decoded first if they are not cached."""
        self.fill(
            self.video.all_frames(),
            lambda done: progress(Progress("Averaging each second", done / duration_s)),
        )
        return np.memmap(self._path, dtype=SECOND, mode="r")

    def fill(
        self, frames: Iterator[Frame], on_progress: Callable[[int], None] = lambda _: None
    ) -> None:
        """Write the cache from all the video's frames. If it exists, `frames` is not consumed."""
        if self._path.exists():
            return
        self.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            unfinished = Path(scratch, self._path.name)
            with unfinished.open("wb") as file:
                for done, second in enumerate(
                    reduce_to_seconds(frames, self.view, self.preprocessing), 1
                ):
                    if second["frames"]:
                        file.write(second.tobytes())
                    else:  # a hole in a sparse file reads as zeros, and uses no disk
                        file.seek(SECOND.itemsize, os.SEEK_CUR)
                    on_progress(done)
            unfinished.replace(self._path)

    @property
    def _path(self) -> Path:
        settings = repr(
            (CACHE_VERSION, SECOND, self.view, self.preprocessing, self.video.time_scale)
        ).encode()
        return self.folder / f"{self.key}-{hashlib.sha256(settings).hexdigest()[:12]}.seconds"
