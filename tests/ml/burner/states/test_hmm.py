import numpy as np
import pytest

from ml.burner.states.gaussians import GaussianSettings
from ml.burner.states.hmm import fit_hmm

RNG = np.random.default_rng(0)
SLOW = np.repeat(np.arange(10) % 2, 50)
FAST = RNG.integers(2, size=500)
NOISE = RNG.normal(size=(500, 2))


def fit(x, *starts, **settings):
    return fit_hmm(
        x,
        [len(x)],
        initial_states=starts,
        settings=GaussianSettings(**settings),
        rng=np.random.default_rng(0),
    )


def test_the_means_and_the_dwell_time_are_recovered_from_a_rough_start():
    x = 4 * SLOW[:, None] + NOISE

    found = fit(x, (x[:, 0] > 3).astype(int))

    assert found.converged
    assert found.emissions.means[:, 0, 0] == pytest.approx([0, 4], abs=0.2)
    assert found.transitions.diagonal() == pytest.approx(0.98, abs=0.01)


def test_persistent_states_are_preferred_to_turbulence_that_fits_better():
    x = np.column_stack([5 * SLOW, 20 * FAST]) + NOISE

    assert fit(x, FAST).log_likelihood > fit(x, SLOW).log_likelihood
    assert fit(x, FAST, SLOW).emissions.means[:, 0, 0] == pytest.approx([0, 5], abs=0.2)


def test_a_state_of_identical_observations_keeps_a_floor_under_its_variance():
    x = SLOW[:, None] * (5 + NOISE)

    found = fit(x, SLOW, floor=0.01)

    assert np.linalg.eigvalsh(found.emissions.covariances).min() == pytest.approx(
        0.01 * x.var(axis=0).mean()
    )
