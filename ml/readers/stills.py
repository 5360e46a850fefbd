"""A folder of time-stamped or numbered stills, as a recording."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from itertools import pairwise
from pathlib import Path

from PIL import Image

from ml.progress import Progress, Report, split_progress
from ml.readers.clips import write_video
from ml.readers.frames import LONGEST_GAP_S
from ml.readers.images import deep_pixels, read_image
from ml.readers.pixel_scale import Scale, shared_scale
from ml.readers.sources import Source, natural_order
from ml.readers.start_time import start_in_name

ASSUMED_RATE = 1.0
"""Stills a second, when their names hold only numbers."""
LONGEST_SIDE = 4096
"""Larger stills are reduced, as the video encoder holds many frames at a time."""


@dataclass(frozen=True)
class StillSequence:
    """Stills in order, each with its offset from the first."""

    stills: list[tuple[float, Source]]
    start: datetime | None

    def write(self, target: Path, progress: Report) -> None:
        measuring, joining = split_progress(progress, [1, 4])
        deep = (deep_pixels(path) for _, path in self._paths(measuring))
        scale = shared_scale(pixels for pixels in deep if pixels is not None)
        pictures = ((at_s, _frame(path, scale)) for at_s, path in self._paths(joining))
        write_video(pictures, target, quality=12)

    def _paths(self, progress: Report) -> Iterator[tuple[float, Path]]:
        for done, (offset_s, still) in enumerate(self.stills):
            progress(Progress("Joining stills into a recording", done / len(self.stills)))
            yield offset_s, still.path


def _frame(path: Path, scale: Scale) -> Image.Image:
    image = read_image(path, at_least=LONGEST_SIDE, scale=scale)
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return image


def still_sequences(
    stills: Sequence[Source], zone: tzinfo, pattern: str = ""
) -> list[StillSequence]:
    """Order one folder's stills. A pause of many hours begins a new recording."""
    ordered = sorted(stills, key=lambda still: natural_order(still.name))
    times = [time for still in ordered if (time := start_in_name(still.name, zone, pattern))]
    if len(times) < len(ordered) or len(set(times)) == 1:
        return [StillSequence([(n / ASSUMED_RATE, still) for n, still in enumerate(ordered)], None)]
    # Stills that share a time are spread over its second, in the order of their names.
    sharing, passed = Counter(times), Counter[datetime]()
    timed = []
    for time, still in sorted(zip(times, ordered, strict=True), key=lambda pair: pair[0]):
        timed.append((time.timestamp() + passed[time] / sharing[time], still))
        passed[time] += 1
    cuts = [n for n, (a, b) in enumerate(pairwise(timed), 1) if b[0] - a[0] >= LONGEST_GAP_S]
    return [
        StillSequence(
            [(time_s - timed[begin][0], still) for time_s, still in timed[begin:end]],
            datetime.fromtimestamp(timed[begin][0], zone),
        )
        for begin, end in pairwise([0, *cuts, len(timed)])
    ]
