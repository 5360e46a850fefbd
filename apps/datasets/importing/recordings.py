"""Recordings, and how those of one campaign follow each other."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from django.db.models import Min
from django.utils import timezone

from apps.datasets.models import Dataset, Recording, StoredFile
from ml.readers.video import VideoInfo

if TYPE_CHECKING:  # pages use this module, and need none of the readers of files
    from ml.readers.file_scan import FoundVideo

MAX_IGNORED_GAP_S = 2
"""Gaps up to this long are ignored, because recorders round the times in their file names."""


def recording_of(video: "FoundVideo", dataset: Dataset, stored: StoredFile) -> Recording:
    # Keep the first `added_at`, so that importing a file again cannot clear `start_in_future`.
    earlier = Recording.objects.filter(stored=stored, start=video.start)
    return Recording(
        added_at=earlier.aggregate(first=Min("added_at"))["first"] or timezone.now(),
        dataset=dataset,
        name=video.source.name,
        stored=stored,
        start=video.start,
        duration_s=video.info.duration_s,
        frames=video.info.frames,
        width=video.info.width,
        height=video.info.height,
        damaged=video.info.damaged,
        assumed_rate=video.info.assumed_rate,
    )


def earlier_video_info(stored: StoredFile) -> VideoInfo | None:
    """An earlier import's measurements, unless it assumed a frame rate, which people can edit."""
    earlier = Recording.objects.filter(stored=stored, assumed_rate=None).first()
    if earlier is None:
        return None
    return VideoInfo(
        frames=earlier.frames,
        duration_s=earlier.duration_s,
        width=earlier.width,
        height=earlier.height,
        damaged=earlier.damaged,
        created=earlier.video.created(),
    )


def with_gaps(recordings: Iterable[Recording]) -> Iterator[tuple[Recording, float]]:
    """Each recording, and the seconds missing before it: negative for an overlap."""
    reached = None
    for recording in recordings:
        gap_s = (recording.start - reached).total_seconds() if recording.start and reached else 0
        yield recording, gap_s if abs(gap_s) > MAX_IGNORED_GAP_S else 0
        reached = max(filter(None, (reached, recording.end)), default=None)
