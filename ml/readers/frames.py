"""Decoded frames, and the clock that times them."""

import math
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import groupby, islice

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray
from PIL import Image

from ml.readers.pixel_scale import Pixels, Scale

ROUNDING_S = 1e-3
"""Containers round their time stamps: a frame meant for 2.0 s may say 1.9996 s."""
LONGEST_GAP_S = 6 * 3600
"""A longer jump in the time stamps is treated as a clock reset, not as a gap in the video."""
FRAMES_AHEAD = 8
SUPPORTED_MATRICES = {0, 1, 2, 4, 5, 6, 7, 9}
"""The colour matrices that FFmpeg's scaler accepts, by their numbers in ITU-T H.273."""
BT709, BT2020 = 1, 9


@dataclass(frozen=True)
class Frame:
    offset_s: float
    """Seconds since the video's first frame."""
    picture: av.VideoFrame
    scaler: VideoReformatter
    scale: Scale | None = None
    """The video's scale, if its pixels have more than 8 bits and do not fill their range."""

    def __post_init__(self) -> None:
        # Set on the picture itself, so that whatever else converts it gets a picture too.
        if (matrix := self.picture.colorspace) not in SUPPORTED_MATRICES:
            self.picture.colorspace = BT2020 if matrix > BT2020 else BT709

    @property
    def second(self) -> int:
        return math.floor(self.offset_s + ROUNDING_S)

    @property
    def size(self) -> tuple[int, int]:
        """Width and height, as displayed."""
        width, height = self.picture.width, self.picture.height
        return (height, width) if self._quarter_turns % 2 else (width, height)

    def rgb(self, size: tuple[int, int] | None = None) -> NDArray[np.uint8]:
        """The upright picture as (height, width, 3), scaled to `size` (width, height)."""
        width, height = size or self.size
        if self._quarter_turns % 2:
            width, height = height, width
        if self.scale:
            levels = self.scale.to_8_bits(self.deep_pixels((width, height)))
            rgb = levels.repeat(3 // levels.shape[2], axis=2)
        else:
            rgb = self._converted((width, height), "rgb24")
        return np.rot90(rgb, self._quarter_turns)

    def deep_pixels(self, size: tuple[int, int] | None = None) -> Pixels:
        """The picture as it is stored, in 16 bits: (height, width, 1) if it is grey."""
        size = size or (self.picture.width, self.picture.height)
        grey = self.picture.format.name.startswith("gray")
        return np.atleast_3d(self._converted(size, "gray16le" if grey else "rgb48le"))

    def image(self) -> Image.Image:
        return Image.fromarray(self.rgb())

    def preview(self, width: int = 480) -> Image.Image:
        shrink = min(width / self.size[0], 1)
        return Image.fromarray(
            self.rgb((round(self.size[0] * shrink), round(self.size[1] * shrink)))
        )

    def _converted(self, size: tuple[int, int], pixel_format: str) -> Pixels:
        return self.scaler.reformat(
            self.picture, *size, pixel_format, interpolation="AREA", threads=1
        ).to_ndarray()

    @property
    def _quarter_turns(self) -> int:
        return round(self.picture.rotation / 90)


def prefetch(frames: Iterator[Frame]) -> Iterator[Frame]:
    """Yield the same frames, while a background thread decodes the next few."""
    with ThreadPoolExecutor(1) as decoder:
        coming = decoder.submit(list, islice(frames, FRAMES_AHEAD))
        while decoded := coming.result():
            coming = decoder.submit(list, islice(frames, FRAMES_AHEAD))
            yield from decoded


def one_a_second(frames: Iterable[Frame]) -> Iterator[Frame]:
    return (next(own) for _, own in groupby(frames, key=lambda frame: frame.second))


class Clock:
    """Turns time stamps into offsets that start at zero and never go back."""

    def __init__(self, step_s: float) -> None:
        self._step_s = step_s
        self._origin_s = math.nan
        self._offset_s = -step_s

    def offset_of(self, stamp_s: float | None, next_stamp_s: float | None) -> float:
        following_s = self._offset_s + self._step_s
        if stamp_s is None or self._is_glitch(stamp_s, next_stamp_s):
            self._offset_s = following_s
        else:
            if not -1 < stamp_s - self._origin_s - self._offset_s < LONGEST_GAP_S:
                self._origin_s = stamp_s - following_s
            # AVI stamps frames in decoding order, so with B-frames they step back a little.
            self._offset_s = max(stamp_s - self._origin_s, self._offset_s)
        return self._offset_s

    def _is_glitch(self, stamp_s: float, next_stamp_s: float | None) -> bool:
        """Whether this stamp is an outlier: it jumps by over 1 s, and the next one jumps back."""
        expected_s = self._origin_s + self._offset_s
        return next_stamp_s is not None and abs(stamp_s - expected_s) > 1 > abs(
            next_stamp_s - expected_s
        )
