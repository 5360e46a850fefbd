"""Kernel logistic regression, which corrects the zero-shot log odds near the labelled images.

The correction fades with the distance from them. Labels from one scene therefore do little harm in
another, where a linear head would extrapolate. It is the posterior mode of a Gaussian process whose
prior mean is the zero-shot answer (Rasmussen and Williams, 2006, section 3.4).
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import expit

Floats = NDArray[np.float32]

SHARPNESS, VARIANCE = 8.0, 8.0
"""The kernel is VARIANCE * exp(SHARPNESS * (cosine similarity - 1))."""
NEWTON_STEPS, LARGEST_STEP, TOLERANCE = 30, 3.0, 0.01


@dataclass(frozen=True)
class KernelHead:
    embeddings: Floats
    """(m, width): the labelled images' embeddings, of unit length."""
    weights: Floats
    sharpness: Floats

    @classmethod
    def fit(cls, embeddings: Floats, labels: NDArray[Any], prior_log_odds: Floats) -> Self:
        """A label is true, false or a probability."""
        covariance = VARIANCE * _kernel(embeddings, embeddings, SHARPNESS)
        weights = np.zeros(len(labels), np.float32)
        for _ in range(NEWTON_STEPS):
            p = expit(prior_log_odds + covariance @ weights)
            step = _newton_step(covariance, labels - p - weights, np.sqrt(p * (1 - p)))
            change = np.abs(covariance @ step).max()
            if change < TOLERANCE:
                break
            # Where the prior is sure and wrong, the loss hardly curves and a whole step overshoots.
            weights += min(1, LARGEST_STEP / change) * step
        return cls(embeddings, VARIANCE * weights, np.array([SHARPNESS], np.float32))

    def correction(self, embeddings: Floats) -> Floats:
        """(n,): what to add to the zero-shot log odds."""
        return _kernel(embeddings, self.embeddings, self.sharpness.item()) @ self.weights

    def similarity_to_nearest(self, embeddings: Floats) -> Floats:
        """(n,): each image's cosine similarity to the labelled image that is most like it."""
        return np.asarray((embeddings @ self.embeddings.T).max(axis=1))


def _kernel(a: Floats, b: Floats, sharpness: float) -> Floats:
    return np.asarray(np.exp(sharpness * (a @ b.T - 1)))


def _newton_step(covariance: Floats, residual: Floats, root: Floats) -> Floats:
    """Solve (I + W K) step = residual, in its symmetric form. `root` is the square root of W."""
    system = LinearOperator(
        covariance.shape, lambda x: x + root * (covariance @ (root * x)), dtype=np.float32
    )
    solution, _ = cg(system, root * (covariance @ residual), rtol=1e-4)
    return np.asarray(residual - root * solution, np.float32)
