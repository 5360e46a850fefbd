"""Finding what is drawn over the picture after the lens: a burnt-in clock, and masks.

These stay sharp and in place whatever happens to the camera, so they say nothing about it.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

STROKE_PX = 5
TEXT_CONTRAST = 25
MASK_CONTRAST = 6
MASK_SIDE_PX = 8


def find_overlays(picture: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """(SIDE, SIDE): true on thin white strokes and on the straight edges of pure black areas."""
    strokes = cv2.morphologyEx(picture.min(axis=2), cv2.MORPH_TOPHAT, _box(STROKE_PX, STROKE_PX))
    # Digits that change are faint in a median picture, but lie in line with the rest.
    found = cv2.dilate((strokes > TEXT_CONTRAST).astype(np.uint8), _box(3, 3 * STROKE_PX)) > 0
    brightest = picture.max(axis=2)
    edges = (brightest == 0) & (cv2.dilate(brightest, _box(3, 3)) >= MASK_CONTRAST)
    for line in (_box(1, MASK_SIDE_PX), _box(MASK_SIDE_PX, 1)):
        straight = cv2.morphologyEx(edges.astype(np.uint8), cv2.MORPH_OPEN, line, borderValue=(0,))
        found |= straight > 0
    return np.asarray(found)


def cells_clear_of(pixels: NDArray[np.bool_], *, side: int, margin_px: int) -> NDArray[np.bool_]:
    """(side, side): true for the cells of a grid that have none of `pixels` within the margin."""
    near = cv2.dilate(pixels.astype(np.uint8) * 255, _box(2 * margin_px + 1, 2 * margin_px + 1))
    return np.asarray(cv2.resize(near, (side, side), interpolation=cv2.INTER_AREA) == 0)


def _box(height: int, width: int) -> NDArray[np.uint8]:
    return np.ones((height, width), np.uint8)
