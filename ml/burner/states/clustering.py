"""The paper's clustering baselines, each expressed as an HMM with identical transition rows."""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture

from ml.burner.array_types import Floats
from ml.burner.states.gaussians import Gaussians
from ml.burner.states.parameters import FittedHmm

CLUSTERS = 3
RESTARTS = 5


def gaussian_mixture(x: Floats, *, seed: int) -> FittedHmm:
    floor = 1e-3 * x.var(axis=0).mean()
    mixture = GaussianMixture(
        CLUSTERS, covariance_type="diag", reg_covar=floor, n_init=RESTARTS, random_state=seed
    ).fit(x)
    emissions = Gaussians(
        np.ones((CLUSTERS, 1)), mixture.means_[:, None], mixture.covariances_[:, None]
    )
    transitions = np.tile(mixture.weights_, (CLUSTERS, 1))
    return FittedHmm(emissions, transitions, mixture.lower_bound_ * len(x), mixture.converged_)


def k_means(x: Floats, *, seed: int) -> FittedHmm:
    centres = KMeans(CLUSTERS, n_init=RESTARTS, random_state=seed).fit(x).cluster_centers_
    return _nearest_centre(x, centres, converged=True)


def fuzzy_c_means(x: Floats, *, seed: int) -> FittedHmm:
    """Bezdek's algorithm with the usual fuzzifier of 2, initialised at the k-means centres."""
    centres = k_means(x, seed=seed).emissions.means[:, 0]
    for _ in range(300):
        closeness = 1 / np.maximum(cdist(x, centres, "sqeuclidean"), 1e-12)
        weights = (closeness / closeness.sum(axis=1, keepdims=True)) ** 2
        centres, previous = weights.T @ x / weights.sum(axis=0)[:, None], centres
        if np.allclose(centres, previous, rtol=0, atol=1e-5 * x.std()):
            return _nearest_centre(x, centres, converged=True)
    return _nearest_centre(x, centres, converged=False)


def _nearest_centre(x: Floats, centres: Floats, *, converged: bool) -> FittedHmm:
    """Isotropic Gaussians of equal variance, so that the likeliest has the nearest centre."""
    variance = cdist(x, centres, "sqeuclidean").min(axis=1).mean() / x.shape[1] + 1e-12
    means = centres[:, None]
    emissions = Gaussians(np.ones((CLUSTERS, 1)), means, np.full_like(means, variance))
    log_likelihood = float(emissions.log_densities(x).max(axis=1).sum())
    return FittedHmm(
        emissions, np.full((CLUSTERS, CLUSTERS), 1 / CLUSTERS), log_likelihood, converged
    )
