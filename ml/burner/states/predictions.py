"""The record type of a burner model's prediction for one second."""

import numpy as np
from numpy.typing import NDArray

PREDICTION = np.dtype(
    [
        ("state", "i1"),
        ("reason", "i1"),
        ("probabilities", "f4", 3),  # of the three flame states; NaN with no signal
        ("flicker", "f4"),
        ("frequency_hz", "f4"),
    ]
)
Predictions = NDArray[np.void]
"""Consecutive seconds of one recording, of type PREDICTION."""
