import numpy as np
import pytest
from scipy.special import expit

from ml.fire.training.temperature_scaling import fit_temperature


def test_the_temperature_undoes_overconfidence():
    rng = np.random.default_rng(0)
    log_odds = rng.normal(0, 2, 20_000)

    assert fit_temperature(3 * log_odds, rng.random(20_000) < expit(log_odds)) == pytest.approx(
        3, rel=0.05
    )
