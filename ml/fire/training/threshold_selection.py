"""Choosing the thresholds of the three-way decision, so that they bound its error rates."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binom

Floats = NDArray[np.floating]


@dataclass(frozen=True)
class ErrorBound:
    threshold: float
    certified: bool
    examples: int
    needed: int
    """The fewest validation images of this class that can certify the rate."""
    rate: float
    confidence: float


def choose_threshold(
    p_wrong: Floats, *, rate: float, confidence: float, fallback: float
) -> ErrorBound:
    """The lowest threshold above which at most `rate` of a class's images fall, with `confidence`.

    `p_wrong` is the probability that each validation image of one class was given of being the
    other. Allowing k of n above the threshold is safe when a true rate of `rate` would show k or
    fewer only with probability 1 - confidence: an exact binomial test.
    """
    count = len(p_wrong)
    needed = math.ceil(math.log(1 - confidence) / math.log(1 - rate))
    safe = int((binom.cdf(np.arange(count), count, rate) <= 1 - confidence).sum())
    threshold = max(float(np.sort(p_wrong)[-safe]), 0.5) if safe else fallback
    return ErrorBound(threshold, bool(safe), count, needed, rate, confidence)
