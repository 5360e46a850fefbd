"""Estimating the flame's lag behind the log: the coal's transport delay, plus any clock error."""

from collections.abc import Callable

import numpy as np

from ml.burner.array_types import Floats

LONGEST_LAG_S = 180
KNOTS = 9
MIN_SECONDS = 60
MIN_PEAK_MARGIN = 0.15
"""Every lag 30 s or more from the best must score at least this fraction lower than it."""


def estimate_lag(features: Floats, coal_rate_at: Callable[[float], Floats]) -> int | None:
    """The lag in seconds at which the log best predicts the features, or None with no clear peak.

    `coal_rate_at(lag_s)` gives the rate that long before each row of `features` (n, k). Brightness
    is not linear in the coal rate, least of all under automatic exposure, so each feature is
    regressed on a linear spline of the rate, with KNOTS knots.
    """
    if len(features) < MIN_SECONDS:
        return None
    lags = np.arange(-LONGEST_LAG_S, LONGEST_LAG_S + 1)
    gains = np.array([_likelihood_gain(features, coal_rate_at(lag)) for lag in lags.tolist()])
    best = int(gains.argmax())
    runner_up = gains[np.abs(lags - lags[best]) >= 30].max()
    explains_the_video = gains[best] > len(features)
    stands_out = runner_up < (1 - MIN_PEAK_MARGIN) * gains[best]
    return int(lags[best]) if explains_the_video and stands_out else None


def _likelihood_gain(features: Floats, coal_rate: Floats) -> float:
    """The likelihood-ratio statistic of regressing the features on the coal rate."""
    known = ~np.isnan(coal_rate)
    if known.sum() < MIN_SECONDS or np.ptp(coal_rate[known]) == 0:
        return 0.0
    x, rate = features[known], coal_rate[known]
    knots = np.linspace(rate.min(), rate.max(), KNOTS)
    basis = np.clip(1 - np.abs(rate[:, None] - knots) / (knots[1] - knots[0]), 0, None)
    residuals = x - basis @ np.linalg.lstsq(basis.T @ basis, basis.T @ x)[0]
    floor = (0.05 * features.var(axis=0).mean() + 1e-12) * np.eye(x.shape[1])
    before, after = (np.linalg.slogdet(np.cov(each.T) + floor)[1] for each in (x, residuals))
    return float(len(x) * (before - after))
