"""The 18 hand-crafted features that the paper compares its auto-encoder with."""

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage.feature import graycomatrix, graycoprops

GREY_LEVELS = 16
BOX_SIDES = (2, 4, 8, 16, 32)


def handcrafted_features(frame: NDArray[np.uint8]) -> NDArray[np.float32]:
    """RGB moments (6), co-occurrence (4), fractal dimension, area, and HSI moments (6)."""
    smooth = cv2.medianBlur(np.ascontiguousarray(frame), 3)
    grey = np.asarray(cv2.cvtColor(smooth, cv2.COLOR_RGB2GRAY), dtype=np.uint8)
    threshold, _ = cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)
    flame = grey > threshold
    rgb = (smooth[flame] if flame.any() else smooth.reshape(-1, 3)) / 255
    hsi = _hue_saturation_intensity(rgb)
    shape = [fractal_dimension(flame), flame.mean()]
    moments = [[*colour.mean(axis=0), *colour.std(axis=0)] for colour in (rgb, hsi)]
    return np.array([*moments[0], *_texture(grey), *shape, *moments[1]], dtype=np.float32)


def fractal_dimension(region: NDArray[np.bool_]) -> float:
    """The box-counting dimension of a square mask's outline."""
    outline = region & ~cv2.erode(region.astype(np.uint8), np.ones((3, 3), np.uint8)).astype(bool)
    if not outline.any():
        return 0.0
    side = len(outline)
    boxes = [
        outline.reshape(side // box, box, side // box, box).any(axis=(1, 3)).sum()
        for box in BOX_SIDES
    ]
    return float(-np.polyfit(np.log(BOX_SIDES), np.log(boxes), 1)[0])


def _texture(grey: NDArray[np.uint8]) -> list[float]:
    """Angular second moment, entropy, inverse difference moment and correlation."""
    angles = np.arange(4) * np.pi / 4
    levels = grey // (256 // GREY_LEVELS)
    matrix = graycomatrix(levels, [1], angles, GREY_LEVELS, symmetric=True, normed=True)
    names = ("ASM", "entropy", "homogeneity", "correlation")
    return [float(graycoprops(matrix, name).mean()) for name in names]


def _hue_saturation_intensity(rgb: NDArray[np.float64]) -> NDArray[np.float64]:
    red, green, blue = rgb.T
    intensity = rgb.mean(axis=1)
    saturation = (intensity - rgb.min(axis=1)) / np.maximum(intensity, 1e-6)
    # Hue is signed, with red at 0. From 0 to 360 degrees, a flame's hue would wrap around.
    hue = np.arctan2(np.sqrt(3) * (green - blue), 2 * red - green - blue) / (2 * np.pi)
    return np.column_stack([hue, saturation, intensity])
