"""Suggesting a region of interest: the rectangle around what moves with this burner."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ml.burner.features.seconds import FLICKER_SIDE, Seconds
from ml.burner.view import Box


def suggest_region(seconds: Seconds, coal_rate: NDArray[np.float64] | None = None) -> Box | None:
    flicker = seconds["deviation"].astype(np.float32).mean(axis=(0, 3))
    patches, count = ndimage.label(flicker > max(0.3 * flicker.max(), 1))
    if not count:
        return None
    cells = np.argwhere(patches == np.bincount(patches.ravel())[1:].argmax() + 1)
    top, left = np.maximum(cells.min(axis=0) / FLICKER_SIDE - 0.1, 0).tolist()
    bottom, right = np.minimum((cells.max(axis=0) + 1) / FLICKER_SIDE + 0.1, 1).tolist()
    return Box(left, top, right, bottom)
