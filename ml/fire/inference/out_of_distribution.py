"""Noticing an image unlike those of training, on which softmax cannot be trusted."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

Embeddings = NDArray[np.float32]
"""(n, 512): ResNet34's pooled features."""

IN_DISTRIBUTION_SHARE = 0.93
"""The limit is set where this share of the validation images count as familiar."""


@dataclass(frozen=True)
class OutOfDistributionDetector:
    centre: Embeddings
    known: Embeddings
    """Training images, as directions from the centre."""
    neighbour: int = 5
    """The distance is taken to this nearest training image: 5 is the fifth nearest."""

    @classmethod
    def fit(cls, training: Embeddings) -> Self:
        centre = training.mean(axis=0)
        return cls(centre, _unit_vectors(training - centre))

    def distance(self, embeddings: Embeddings) -> NDArray[np.float32]:
        """The cosine distance from each image to the training images."""
        similarity = _unit_vectors(embeddings - self.centre) @ self.known.T
        rank = min(self.neighbour, len(self.known))
        return np.asarray(1 - np.partition(similarity, -rank, axis=1)[:, -rank])

    def threshold_for(self, validation: Embeddings) -> float:
        """The distance beyond which an image is unfamiliar."""
        return float(np.float32(np.quantile(self.distance(validation), IN_DISTRIBUTION_SHARE)))


def _unit_vectors(vectors: Embeddings) -> Embeddings:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9))
