"""Per-second records on disk, so that a video is decoded once and never held in memory."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ml.burner.features.preprocessing import Preprocessing
from ml.burner.features.seconds import SECOND, seconds_with_frames
from ml.burner.features.sparse_seconds import SparseSeconds, check_gaps
from ml.burner.view import View
from ml.progress import Progress, Report, silent
from ml.readers.frames import Frame
from ml.readers.video import Video

CACHE_VERSION = 2
"""Raise this when a change alters the records, so that older ones are not reused."""
OFFSET = np.dtype(np.int64)
BYTES_PER_SECOND = SECOND.itemsize + OFFSET.itemsize
"""A file holds a record for each second that has frames, and then the offsets of those seconds."""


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

    def read(self, *, duration_s: float, progress: Report = silent) -> SparseSeconds:
        """The records, memory-mapped. The video is decoded first if they are not cached."""
        self.fill(
            self.video.all_frames(),
            lambda done: progress(Progress("Averaging each second", done / duration_s)),
        )
        with self._path.open("rb") as file:
            count = file.seek(0, os.SEEK_END) // BYTES_PER_SECOND
            file.seek(count * SECOND.itemsize)
            offsets_s = np.frombuffer(file.read(), OFFSET)
            records = np.memmap(file, dtype=SECOND, mode="r", shape=count)
        return SparseSeconds(records, offsets_s, int(offsets_s[-1]) + 1)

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
                offsets_s: list[int] = []
                for second, record in seconds_with_frames(frames, self.view, self.preprocessing):
                    check_gaps([second - len(offsets_s)])
                    file.write(record.tobytes())
                    offsets_s.append(second)
                    on_progress(second + 1)
                file.write(np.array(offsets_s, OFFSET).tobytes())
            unfinished.replace(self._path)

    @property
    def _path(self) -> Path:
        settings = repr(
            (CACHE_VERSION, SECOND, self.view, self.preprocessing, self.video.time_scale)
        ).encode()
        return self.folder / f"{self.key}-{hashlib.sha256(settings).hexdigest()[:12]}.seconds"
