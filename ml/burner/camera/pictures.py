"""Fast operations on small pictures, for checks that run on every camera."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Picture = NDArray[np.float32]


def shrink(picture: NDArray[Any], side: int) -> NDArray[Any]:
    return cv2.resize(picture, (side, side), interpolation=cv2.INTER_AREA)


def brightest_channel(picture: NDArray[Any]) -> NDArray[Any]:
    red, green, blue = cv2.split(picture)
    return np.asarray(np.maximum(np.maximum(red, green), blue))


def darkest_channel(picture: NDArray[Any]) -> NDArray[Any]:
    red, green, blue = cv2.split(picture)
    return np.asarray(np.minimum(np.minimum(red, green), blue))


def quantile(values: NDArray[Any], share: float) -> float:
    """The nearest value below the quantile, or 0 if there are none. `np.quantile` is slower."""
    if not values.size:
        return 0.0
    rank = int(share * (values.size - 1))
    return float(np.partition(values.astype(np.float32), rank, axis=None)[rank])
