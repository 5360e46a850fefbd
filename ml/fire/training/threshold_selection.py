"""Choosing the thresholds of the three-way decision, so that they bound its error rates."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binom

from ml.fire.inference.three_way import Thresholds
from ml.fire.recipe import FireRecipe
from ml.labels import Label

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


ErrorBounds = dict[Label, ErrorBound]
"""For each class, the bound on how many of its images land in the opposite domain."""


def error_bounds(p_fire: Floats, is_fire: NDArray[np.bool_], recipe: FireRecipe) -> ErrorBounds:
    """From the first stage's probabilities (n,) on the validation images."""
    return {
        label: choose_threshold(
            p_wrong, rate=rate, confidence=recipe.confidence, fallback=recipe.alpha
        )
        for label, p_wrong, rate in (
            (Label.FIRE, 1 - p_fire[is_fire], recipe.missed_fire_rate),
            (Label.NON_FIRE, p_fire[~is_fire], recipe.false_alarm_rate),
        )
    }


def thresholds_from(bounds: ErrorBounds) -> Thresholds:
    """It is the bound on false alarms that sets the threshold for fire, and the other way round."""
    return Thresholds(fire=bounds[Label.NON_FIRE].threshold, non_fire=bounds[Label.FIRE].threshold)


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
