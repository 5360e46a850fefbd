"""Out-of-distribution detection by k-nearest-neighbour distance between ResNet34 embeddings.

Softmax confidence cannot be trusted on an image that is far from the training images.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

Embeddings = NDArray[np.float32]
"""(n, 512): ResNet34's pooled features."""

IN_DISTRIBUTION_SHARE = 0.93
"""The threshold is set so that this share of the validation images is in distribution."""


@dataclass(frozen=True)
class OutOfDistributionDetector:
    centre: Embeddings
    known: Embeddings
    """The training embeddings, centred and scaled to unit length."""
    neighbour: int = 5
    """The k of the k-nearest-neighbour distance."""

    @classmethod
    def fit(cls, training: Embeddings) -> Self:
        centre = training.mean(axis=0)
        return cls(centre, _unit_vectors(training - centre))

    def distance(self, embeddings: Embeddings) -> NDArray[np.float32]:
        """(n,): the cosine distance from each image to its k-th nearest training image."""
        similarity = _unit_vectors(embeddings - self.centre) @ self.known.T
        rank = min(self.neighbour, len(self.known))
        return np.asarray(1 - np.partition(similarity, -rank, axis=1)[:, -rank])

    def threshold_for(self, validation: Embeddings) -> float:
        """The distance beyond which an image is out of distribution."""
        return float(np.float32(np.quantile(self.distance(validation), IN_DISTRIBUTION_SHARE)))


def _unit_vectors(vectors: Embeddings) -> Embeddings:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9))
