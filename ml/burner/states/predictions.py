"""The record type of a burner model's prediction for one second."""

import numpy as np
from numpy.typing import NDArray

from ml.burner.camera.view_condition import ViewCondition
from ml.burner.states.reasons import Reason
from ml.labels import State

PREDICTION = np.dtype(
    [
        ("state", "i1"),
        ("reason", "i1"),
        ("probabilities", "f4", 3),  # of the three flame states; NaN with no signal
        ("flicker", "f4"),
        ("frequency_hz", "f4"),
        ("stability", "f4"),  # from 0 to 100; NaN with no signal, or if the model has no index
        ("causes", "u1"),  # a Cause
        ("view", "i1"),  # a ViewCondition
    ]
)
Predictions = NDArray[np.void]
"""Consecutive seconds of one recording, of type PREDICTION."""

MISSING = np.array(
    (State.NO_SIGNAL, Reason.MISSING, np.nan, 0, 0, np.nan, 0, ViewCondition.UNKNOWN), PREDICTION
)
"""The prediction for a second with no frame."""


def is_uncertain(predictions: NDArray[np.void]) -> NDArray[np.bool_]:
    """The seconds that have a state, but whose quality is not good."""
    return np.asarray(
        (predictions["reason"] != Reason.NONE) & (predictions["state"] != State.NO_SIGNAL)
    )
