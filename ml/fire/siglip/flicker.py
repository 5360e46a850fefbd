"""Finding a flame that is too small to recognise in one frame, by how it changes between frames.

A flame stays in one place and keeps its colour, yet differs in every frame. A lamp does not
differ, and a vehicle or a person does not stay.
"""

from collections import deque
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ml.readers.boxes import Edges

FRAMES = 3
SHORTER_SIDE = 540
"""Frames are shrunk towards this side, which bounds the cost on a large camera."""
NEIGHBOURHOOD = np.ones((5, 5), np.uint8)


@dataclass(frozen=True, kw_only=True)
class FlickerSettings:
    min_change: int = 30
    """A pixel has changed if one of its channels differs by this many of the 255 levels."""
    min_red: int = 140
    min_red_over_blue: int = 35
    """These are low, because compression drains the colour from a flame of a few pixels."""
    max_changing_share: float = 0.1
    """With more of the picture changing, the camera or the scene is taken to be moving."""
    min_pixels: int = 3


class RecentFrames:
    """The latest frames of one camera or video."""

    def __init__(self) -> None:
        self._frames: deque[NDArray[np.uint8]] = deque(maxlen=FRAMES)

    def add(self, image: Image.Image) -> None:
        frame = np.asarray(image.reduce(max(1, min(image.size) // SHORTER_SIDE)))
        if self._frames and self._frames[-1].shape != frame.shape:
            self._frames.clear()
        self._frames.append(frame)

    def flickering_spots(self, settings: FlickerSettings) -> list[Edges] | None:
        """The spots that flicker, the largest first.

        It is None if the frames cannot tell, because there are too few or the camera is moving.
        """
        if len(self._frames) < FRAMES:
            return None
        frames = list(self._frames)
        changes = [_changed(*pair, settings) for pair in pairwise(frames)]
        if max(change.mean() for change in changes) > settings.max_changing_share:
            return None
        colours = [_flame_coloured(frame, settings) for frame in frames]
        flickering = changes[-1] & (colours[-1] | colours[-2])
        for each in (*changes[:-1], *colours):
            flickering &= cv2.dilate(each, NEIGHBOURHOOD)
        joined = cv2.dilate(flickering, NEIGHBOURHOOD)
        count, spots, stats, _ = cv2.connectedComponentsWithStats(joined)
        pixels = np.bincount(spots[flickering > 0], minlength=count)
        height, width = flickering.shape
        return [
            Edges.from_corner(*stats[n, :4].tolist()).as_fractions_of(width, height)
            for n in np.argsort(-pixels, kind="stable")
            if pixels[n] >= settings.min_pixels
        ]


def _changed(
    before: NDArray[np.uint8], after: NDArray[np.uint8], settings: FlickerSettings
) -> NDArray[np.uint8]:
    red, green, blue = cv2.split(cv2.absdiff(before, after))
    return (np.maximum(np.maximum(red, green), blue) >= settings.min_change).astype(np.uint8)


def _flame_coloured(frame: NDArray[np.uint8], settings: FlickerSettings) -> NDArray[np.uint8]:
    red, green, blue = cv2.split(frame)
    warm = cv2.subtract(red, blue) >= settings.min_red_over_blue
    return (warm & (red >= settings.min_red) & (red >= green)).astype(np.uint8)
