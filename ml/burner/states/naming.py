"""Checking that hidden states are distinct, and mapping each to stable, semi-stable or unstable."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from ml.burner.training_set import TrainingSet
from ml.labels import FLAME_STATES, UNLABELLED, State

MIN_STATE_DIFFERENCE = 0.27
"""The least mean absolute difference of two states' mean thumbnails, relative to contrast."""
MIN_OBSERVATIONS_PER_STATE = 5


def states_are_distinct(data: TrainingSet, hidden: NDArray[np.intp], count: int) -> bool:
    """Whether every two states differ in appearance. An HMM splits even a steady flame in three."""
    if np.bincount(hidden, minlength=count).min() < MIN_OBSERVATIONS_PER_STATE:
        return False
    pictures = [data.thumbnails[hidden == state].mean(axis=0) for state in range(count)]
    for pair in combinations(pictures, 2):
        brighter = max(pair, key=np.mean)
        contrast = np.abs(brighter - brighter.mean(axis=(0, 1))).mean()
        if np.abs(pair[0] - pair[1]).mean() < MIN_STATE_DIFFERENCE * contrast:
            return False
    return True


def name_states(
    data: TrainingSet, hidden: NDArray[np.intp], count: int, labels: NDArray[np.int8]
) -> tuple[State, ...]:
    """Name the hidden states by optimal assignment to the labels. Appearance breaks ties."""
    agreement = np.zeros((count, len(FLAME_STATES)))
    known = labels != UNLABELLED
    np.add.at(agreement, (hidden[known], labels[known]), 1)
    agreement[np.arange(count), _by_appearance(data, hidden, count)] += 0.1
    return tuple(map(State, linear_sum_assignment(agreement, maximize=True)[1]))


def _by_appearance(data: TrainingSet, hidden: NDArray[np.intp], count: int) -> NDArray[np.intp]:
    """Rank the hidden states by brightness minus flicker: the highest is stable.

    With fewer than three states, the lowest is unstable only if it mostly shows no flame.
    """
    stability = data.readings["brightness"] - data.readings["flicker"]
    sizes = np.maximum(np.bincount(hidden, minlength=count), 1)
    ranks = np.argsort(np.argsort(-np.bincount(hidden, stability, count) / sizes))
    flame_out = (
        np.bincount(hidden, data.signal_thresholds.flameless(data.readings), count) / sizes > 0.5
    )
    return np.where(flame_out & (ranks == count - 1), State.UNSTABLE, ranks)
