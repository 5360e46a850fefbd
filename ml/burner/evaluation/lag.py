"""How long the flame takes to follow the log: the coal's journey, plus any clock error."""

from collections.abc import Callable

import numpy as np

from ml.burner.array_types import Floats

LONGEST_LAG_S = 180
KNOTS = 9
MIN_SECONDS = 60
MIN_PEAK_MARGIN = 0.15
"""How much worse a lag that is half a minute off must do, for the best one to be believed."""


def estimate_lag(features: Floats, coal_rate_at: Callable[[float], Floats]) -> int | None:
    """The delay of the log under which it best explains the video, or None if none stands out.

    `coal_rate_at(lag_s)` gives the rate that long before each row of `features` (n, k). A flame
    does not brighten in proportion to its coal, least of all under automatic exposure, so each
    feature is fitted with a free curve of the rate.
    """
    lags = np.arange(-LONGEST_LAG_S, LONGEST_LAG_S + 1)
    gains = np.array([_likelihood_gain(features, coal_rate_at(lag)) for lag in lags.tolist()])
    best = int(gains.argmax())
    runner_up = gains[np.abs(lags - lags[best]) >= 30].max()
    explains_the_video = gains[best] > len(features)
    stands_out = runner_up < (1 - MIN_PEAK_MARGIN) * gains[best]
    return int(lags[best]) if explains_the_video and stands_out else None


def _likelihood_gain(features: Floats, coal_rate: Floats) -> float:
    """Twice the log likelihood that the features gain from knowing the coal rate."""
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
