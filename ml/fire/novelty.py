"""Noticing an image unlike those of training, on which softmax cannot be trusted."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

Embeddings = NDArray[np.float32]
"""(n, 512): ResNet34's pooled features."""

NEIGHBOUR = 5
FAMILIAR_SHARE = 0.93
"""The limit is set where this share of the validation images count as familiar."""


@dataclass(frozen=True)
class Novelty:
    centre: Embeddings
    known: Embeddings
    """Training images, as directions from the centre."""
    limit: NDArray[np.float32]

    @classmethod
    def learn(cls, training: Embeddings, validation: Embeddings) -> Self:
        centre = training.mean(axis=0)
        unlimited = cls(centre, _directions(training - centre), np.array(np.inf, np.float32))
        limit = np.quantile(unlimited.distance(validation), FAMILIAR_SHARE)
        return replace(unlimited, limit=np.array(limit, np.float32))

    def distance(self, embeddings: Embeddings) -> NDArray[np.float32]:
        """The cosine distance to the fifth-nearest training image."""
        similarity = _directions(embeddings - self.centre) @ self.known.T
        rank = min(NEIGHBOUR, len(self.known))
        return np.asarray(1 - np.partition(similarity, -rank, axis=1)[:, -rank])

    def unfamiliar(self, embeddings: Embeddings) -> NDArray[np.bool_]:
        return self.distance(embeddings) > self.limit


def _directions(vectors: Embeddings) -> Embeddings:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9))
