"""Per-second records on disk, so that a video is decoded once and never held in memory."""

import hashlib
import tempfile
from pathlib import Path

import numpy as np

from ml.burner.seconds import SECOND, Seconds, reduce_to_seconds
from ml.burner.view import View
from ml.progress import Progress, Report, silent
from ml.readers.video import Video

RECIPE = 1
"""Raise this when a change alters the records, so that older ones are not reused."""


def cached_seconds(
    video: Video,
    view: View,
    *,
    folder: Path,
    key: str,
    duration_s: float,
    progress: Report = silent,
) -> Seconds:
    """A video's seconds, mapped from a file in `folder`. `key` identifies the video's content."""
    settings = hashlib.sha256(repr((RECIPE, SECOND, view, video.stretch)).encode()).hexdigest()[:12]
    path = folder / f"{key}-{settings}.seconds"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            unfinished = Path(scratch, path.name)
            with unfinished.open("wb") as file:
                for done, second in enumerate(reduce_to_seconds(video.frames(), view), 1):
                    file.write(second.tobytes())
                    progress(Progress("Averaging each second", done / duration_s))
            unfinished.replace(path)
    return np.memmap(path, dtype=SECOND, mode="r")
