"""A second as two small grey pictures: its mean frame, and its flicker."""

import numpy as np
from numpy.typing import NDArray

from ml.burner.features.seconds import FLICKER_SIDE, Seconds, thumbnails

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
"""The weights of BT.601, which give the picture that a camera sends when it drops its colour."""

GreyMaps = NDArray[np.float32]
"""(n, 2, FLICKER_SIDE, FLICKER_SIDE): the mean and the standard deviation, where white is 1."""


def grey_maps(seconds: Seconds) -> GreyMaps:
    colour = np.stack([thumbnails(seconds, FLICKER_SIDE), seconds["deviation"]], axis=1)
    return np.asarray(colour @ (LUMA / 255), np.float32)
