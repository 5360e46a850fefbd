"""Honest probabilities, and thresholds that bound the first stage's errors."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_expit
from scipy.stats import binom

Floats = NDArray[np.floating]


def temperature(log_odds: Floats, is_fire: NDArray[np.bool_]) -> float:
    """What to divide log odds by, so that the probabilities come true on these examples."""
    counts = np.where(is_fire, is_fire.sum(), (~is_fire).sum())
    # Platt's softened targets: a validation set without a mistake does not justify certainty.
    right = (counts + 1) / (counts + 2)
    towards_label = np.where(is_fire, log_odds, -log_odds)

    def loss(log_temperature: float) -> float:
        scaled = towards_label / math.exp(log_temperature)
        return -float(np.mean(right * log_expit(scaled) + (1 - right) * log_expit(-scaled)))

    return math.exp(minimize_scalar(loss, bounds=(-2, 3), method="bounded").x)


@dataclass(frozen=True)
class Certificate:
    threshold: float
    certified: bool
    examples: int
    needed: int
    """The fewest validation images of this class that can certify the rate."""
    rate: float
    confidence: float


def certify(p_wrong: Floats, *, rate: float, confidence: float, fallback: float) -> Certificate:
    """The lowest threshold above which at most `rate` of a class's images fall, with `confidence`.

    `p_wrong` is the probability that each validation image of one class was given of being the
    other. Allowing k of n above the threshold is safe when a true rate of `rate` would show k or
    fewer only with probability 1 - confidence: an exact binomial test.
    """
    count = len(p_wrong)
    needed = math.ceil(math.log(1 - confidence) / math.log(1 - rate))
    safe = int((binom.cdf(np.arange(count), count, rate) <= 1 - confidence).sum())
    threshold = max(float(np.sort(p_wrong)[-safe]), 0.5) if safe else fallback
    return Certificate(threshold, bool(safe), count, needed, rate, confidence)
