"""Video reduced to one record a second: its mean frame, and the flicker that the mean hides."""

import mmap
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

import cv2
import numpy as np
from numpy.lib.recfunctions import repack_fields
from numpy.typing import NDArray

from ml.burner.features.preprocessing import Preprocessing
from ml.burner.view import FRAME_SIDE, View
from ml.readers.frames import Frame

FLICKER_SIDE = 32
GREY_WEIGHTS = np.full(3, 1 / 3, dtype=np.float32)
SECOND = np.dtype(
    [
        ("frames", "u2"),  # 0 where the video has a gap; every other field is then 0 too
        ("brightness", "f4"),  # a high quantile of the mean frame, in grey levels from 0 to 255
        ("flicker", "f4"),  # a high quantile of the pixels' standard deviation over the second
        ("frequency_hz", "f4"),  # the dominant frequency of the flicker
        ("moving", "f4"),  # the share of pixels that changed at all
        ("mean", "u1", (FRAME_SIDE, FRAME_SIDE, 3)),
        ("deviation", "f2", (FLICKER_SIDE, FLICKER_SIDE, 3)),
    ]
)
Seconds = NDArray[np.void]
"""Seconds of one recording, in order, of type SECOND."""

SCALAR_FIELDS = ["frames", "brightness", "flicker", "frequency_hz", "moving"]
CHUNK_SECONDS = 1024


def reduce_to_seconds(
    frames: Iterable[Frame], view: View, preprocessing: Preprocessing
) -> Iterator[Seconds]:
    """Yield each second as an array of one record, as soon as it is complete."""
    next_second = 0
    for second, record in seconds_with_frames(frames, view, preprocessing):
        for _ in range(next_second, second):
            yield np.zeros(1, SECOND)
        yield record
        next_second = second + 1


def seconds_with_frames(
    frames: Iterable[Frame], view: View, preprocessing: Preprocessing
) -> Iterator[tuple[int, Seconds]]:
    """The same without the gaps: each record comes with the number of its second."""
    recent: list[NDArray[np.uint8]] = []
    for second, group in groupby(frames, key=lambda frame: frame.second):
        own = [view.apply(frame.rgb(view.scaled_size)) for frame in group]
        recent = (recent + own)[-max(len(own), preprocessing.min_frames) :]
        yield second, _summarise(np.stack(recent), preprocessing, own=len(own))


def _summarise(pictures: NDArray[np.uint8], preprocessing: Preprocessing, *, own: int) -> Seconds:
    """One SECOND record from `pictures` (n, SIDE, SIDE, 3), whose last `own` are that second's.

    It uses running sums, because a float copy of every picture would not fit the CPU's cache.
    """
    total, squares = np.zeros((2, *pictures.shape[1:]), np.float64)
    for picture in pictures:
        cv2.accumulate(picture, total)
        cv2.accumulateSquare(picture, squares)
    count = len(pictures)
    deviation = np.sqrt((count * squares - total * total).astype(np.float32)) / count
    borrowed = pictures[:-own].sum(axis=0, dtype=np.float32)
    mean = (total.astype(np.float32) - borrowed) / own
    record = np.zeros(1, SECOND)
    record["frames"] = own
    record["brightness"] = np.quantile(mean @ GREY_WEIGHTS, preprocessing.flame_quantile)
    record["flicker"] = np.quantile(deviation @ GREY_WEIGHTS, preprocessing.flame_quantile)
    record["frequency_hz"] = (
        _dominant_frequency(pictures, preprocessing.frequency_patches) if own == count else 0
    )
    record["moving"] = _moving_share(pictures, preprocessing)
    record["mean"] = mean.round()
    record["deviation"] = _shrink(deviation, FLICKER_SIDE)
    return record


def _dominant_frequency(pictures: NDArray[np.uint8], grid: int) -> float:
    """The peak, in Hz, of power times frequency. Turbulence's raw power peaks at the lowest."""
    count, step = len(pictures), FRAME_SIDE // grid
    strips = pictures.reshape(count, grid, step, -1).sum(axis=2, dtype=np.uint16)
    patches = strips.reshape(count, grid**2, step, 3).sum(axis=2, dtype=np.int32)
    changes = (patches - patches[0]).reshape(count, -1)
    power = (np.abs(np.fft.rfft(changes, axis=0)) ** 2).sum(axis=1)
    # The frames span one second, so bin k lies at k Hz.
    return float((power * np.arange(len(power))).argmax())


def _moving_share(pictures: NDArray[np.uint8], preprocessing: Preprocessing) -> float:
    """The share of pixels that change, in whichever half of the frames changes less.

    Halves are used because a feed seldom freezes exactly at the start of a second.
    """
    if len(pictures) == 1:
        return 1.0
    halves = np.array_split(pictures, 2)
    dimmer, brighter = sorted(cv2.mean(half.reshape(len(half), -1))[0] for half in halves)
    # When the flame goes out within the second, the still half is only a dark furnace.
    if len(pictures) < 2 * preprocessing.min_frames or dimmer < preprocessing.fade_share * brighter:
        halves = [pictures]
    still = (
        cv2.inRange(np.ptp(half, axis=0), (0,) * 3, (preprocessing.codec_noise,) * 3)
        for half in halves
    )
    return 1 - max(map(cv2.countNonZero, still)) / FRAME_SIDE**2


def _shrink(picture: NDArray[Any], side: int) -> NDArray[Any]:
    return cv2.resize(picture, (side, side), interpolation=cv2.INTER_AREA)


def readings_of(seconds: Seconds) -> NDArray[np.void]:
    """The records' scalar fields only, which are small enough to hold in memory."""
    parts = []
    for start in range(0, len(seconds), CHUNK_SECONDS):
        parts.append(repack_fields(seconds[start : start + CHUNK_SECONDS][SCALAR_FIELDS]))
        release_pages(seconds)
    return np.concatenate(parts)


def release_pages(seconds: Seconds) -> None:
    """Release the pages read from a memory-mapped file, so that memory use stays bounded."""
    source: object = seconds
    while isinstance(source, np.ndarray):
        source = source.base
    if isinstance(source, mmap.mmap) and not seconds.flags.writeable:
        source.madvise(mmap.MADV_DONTNEED)


def average(window: Seconds) -> Seconds:
    """One record: the mean of the window's seconds that have frames."""
    with_frames = window[window["frames"] > 0]
    if len(with_frames) <= 1:
        return with_frames if len(with_frames) else window[:1]
    record = np.zeros(1, SECOND)
    for field in ("brightness", "flicker", "frequency_hz", "moving", "deviation"):
        record[field] = with_frames[field].mean(axis=0, dtype=np.float32)
    record["frames"] = with_frames["frames"].sum()
    record["mean"] = with_frames["mean"].mean(axis=0).round()
    return record


def thumbnails(seconds: Seconds, side: int) -> NDArray[np.float32]:
    """The mean frames, shrunk: (n, side, side, 3)."""
    return np.stack([_shrink(mean, side) for mean in seconds["mean"]]).astype(np.float32)
