"""Where a video's seconds are cached. It loads OpenCV, so the web process does not import it."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress

from django.conf import settings

from apps.datasets.models import Recording
from ml.burner.features.preprocessing import Preprocessing
from ml.burner.features.sparse_seconds import SparseSeconds, check_gaps
from ml.burner.second_cache import BYTES_PER_SECOND, SecondCache
from ml.burner.view import View
from ml.progress import Report, split_progress
from ml.readers.frames import Frame
from ml.readers.video import ProgressHook, Video, VideoInfo


def second_cache(
    video: Video, sha256: str, view: View, preprocessing: Preprocessing = Preprocessing()
) -> SecondCache:
    return SecondCache(video, view, settings.CACHE_DIR / "seconds", sha256, preprocessing)


def seconds_of(
    recordings: Sequence[Recording], view: View, preprocessing: Preprocessing, progress: Report
) -> list[SparseSeconds]:
    reports = split_progress(progress, [recording.duration_s for recording in recordings])
    seconds = [
        second_cache(recording.video, recording.stored_id, view, preprocessing).read(
            duration_s=recording.duration_s, progress=report
        )
        for recording, report in zip(recordings, reports, strict=True)
    ]
    check_gaps(each.gaps_s for each in seconds)
    return seconds


class CacheWarmer:
    """Caches each video's seconds during its import, so that training need not decode it again.

    This only saves time, so it stops before the cache exceeds its limit or fills the disk.
    """

    def __init__(self) -> None:
        self._room = min(settings.CACHE_BYTES, shutil.disk_usage(settings.CACHE_DIR).free / 2)

    def describe(self, cache: SecondCache, on_progress: ProgressHook) -> VideoInfo:
        def fill(frames: Iterator[Frame]) -> None:
            if self._room > 0:
                with suppress(OSError):
                    cache.fill(frames)

        info = cache.video.describe(on_progress, fill)
        check_gaps([info.duration_s - info.frames])
        self._room -= min(info.duration_s, info.frames) * BYTES_PER_SECOND
        return info
