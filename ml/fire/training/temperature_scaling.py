"""Calibrating a network's probabilities, by dividing its log odds by one number."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_expit


def fit_temperature(log_odds: NDArray[np.floating], is_fire: NDArray[np.bool_]) -> float:
    """The temperature that minimises the cross entropy of `log_odds` (n,) divided by it."""
    counts = np.where(is_fire, is_fire.sum(), (~is_fire).sum())
    # Platt's smoothed targets stop an error-free validation set driving the temperature to 0.
    targets = (counts + 1) / (counts + 2)
    margins = np.where(is_fire, log_odds, -log_odds)

    def loss(log_temperature: float) -> float:
        scaled = margins / math.exp(log_temperature)
        return -float(np.mean(targets * log_expit(scaled) + (1 - targets) * log_expit(-scaled)))

    return math.exp(minimize_scalar(loss, bounds=(-2, 3), method="bounded").x)
