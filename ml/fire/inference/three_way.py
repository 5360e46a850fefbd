"""The three-way decision: accept as fire, reject, or defer to the second stage."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Domain(StrEnum):
    POSITIVE = "positive"
    BOUNDARY = "boundary"
    NEGATIVE = "negative"


@dataclass(frozen=True)
class Thresholds:
    fire: float
    """An image is positive when its probability of fire is above this."""
    non_fire: float
    """It is negative when its probability of no fire is above this."""

    @classmethod
    def at(cls, alpha: float) -> Self:
        """The paper's rule: one alpha for both."""
        return cls(alpha, alpha)


def partition(p_fire: ArrayLike, thresholds: Thresholds) -> NDArray[np.str_]:
    """Assign each image to the positive, negative or boundary domain."""
    p = np.asarray(p_fire, dtype=float)
    sure = [p > thresholds.fire, 1 - p > thresholds.non_fire]
    return np.select(sure, [Domain.POSITIVE.value, Domain.NEGATIVE.value], Domain.BOUNDARY.value)
