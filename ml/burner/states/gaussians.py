"""The HMM's emission model: a Gaussian mixture for each hidden state (the paper's Equation 14)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import logsumexp

from ml.burner.array_types import Floats


@dataclass(frozen=True, kw_only=True)
class GaussianSettings:
    """The number of mixture components, the covariance type and its regularisation."""

    mixtures: int = 1
    diagonal: bool = False
    floor: float = 1e-3
    """Added to every variance at every step, as a share of the features' mean variance."""
    pooling: float = 0.0
    """Shrinkage of each covariance towards the pooled covariance of all states, from 0 to 1."""


@dataclass(frozen=True)
class Gaussians:
    weights: Floats
    """(states, mixtures); each row sums to 1."""
    means: Floats
    """(states, mixtures, features)."""
    covariances: Floats
    """(states, mixtures, features, features), or the diagonals (states, mixtures, features)."""

    @classmethod
    def estimate(cls, x: Floats, responsibilities: Floats, settings: GaussianSettings) -> Self:
        """The M-step, from `x` (n, features) and `responsibilities` (n, states, mixtures)."""
        responsibilities = responsibilities + 1e-10  # avoids 0 / 0 for an empty component
        totals = responsibilities.sum(axis=0)
        means = np.tensordot(responsibilities, x, axes=(0, 0)) / totals[..., None]
        scatters = []
        for index in np.ndindex(totals.shape):
            weighted = (x - means[index]) * np.sqrt(responsibilities[:, *index] / totals[index])[
                :, None
            ]
            scatters.append(
                (weighted**2).sum(axis=0) if settings.diagonal else weighted.T @ weighted
            )
        pooled = np.average(scatters, axis=0, weights=totals.ravel())
        floor = settings.floor * x.var(axis=0).mean() + 1e-12
        covariances = (1 - settings.pooling) * np.array(scatters) + settings.pooling * pooled
        covariances += floor if settings.diagonal else floor * np.eye(x.shape[1])
        weights = totals / totals.sum(axis=1, keepdims=True)
        return cls(weights, means, covariances.reshape(*totals.shape, *pooled.shape))

    @cached_property
    def _whiteners(self) -> Floats:
        if self.covariances.ndim == self.means.ndim:
            return self.covariances**-0.5
        return np.linalg.inv(np.linalg.cholesky(self.covariances)).astype(np.float64)

    def component_log_densities(self, x: Floats) -> Floats:
        """(n, states, mixtures): the log of each weight times its density."""
        densities = np.empty((len(x), *self.weights.shape))
        for index in np.ndindex(self.weights.shape):
            whitener, centred = self._whiteners[index], x - self.means[index]
            white = centred * whitener if whitener.ndim == 1 else centred @ whitener.T
            scales = whitener if whitener.ndim == 1 else np.diag(whitener)
            densities[:, *index] = np.log(scales).sum() - 0.5 * (white**2).sum(axis=1)
        return np.asarray(densities + np.log(self.weights) - 0.5 * x.shape[1] * np.log(2 * np.pi))

    def log_densities(self, x: Floats) -> Floats:
        """(n, states): the log likelihood of each observation under each state."""
        return np.asarray(logsumexp(self.component_log_densities(x), axis=2))
