"""A linear classifier on frozen DINOv2 features."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from ml.fire.networks.dinov2 import WIDTH, Dinov2

Floats = NDArray[np.float32]

C = 0.003
"""The inverse L2 strength. A larger C did as well in distribution, and far worse out of it."""


@dataclass(frozen=True)
class LinearProbe:
    network: Dinov2
    weights: Floats
    bias: Floats

    @classmethod
    def untrained(cls, network: Dinov2) -> Self:
        """A probe with zero weights, so that features can be extracted before it is fitted."""
        return cls(network, np.zeros(2 * WIDTH, np.float32), np.zeros(1, np.float32))

    @classmethod
    def fit(cls, network: Dinov2, features: Floats, is_fire: NDArray[np.bool_]) -> Self:
        fitted = LogisticRegression(C=C, class_weight="balanced", max_iter=1000)
        fitted.fit(features, is_fire)
        return cls(
            network, fitted.coef_[0].astype(np.float32), fitted.intercept_.astype(np.float32)
        )

    def log_odds(self, features: Floats) -> Floats:
        """Map DINOv2's features (n, 768) to the log odds of fire (n,)."""
        return features @ self.weights + self.bias
