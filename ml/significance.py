"""Significance tests and confidence intervals, for comparing two models on the same items."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr

from ml.metrics import proportion

Flags = NDArray[np.bool_]

SIGNIFICANCE_LEVEL = 0.05
FEWEST_DIFFERENCES = 6
"""With fewer, even a clean sweep cannot reach that level."""


def sign_test(old_right: Flags, new_right: Flags) -> dict[str, Any]:
    """A two-sided sign test, which on single items is McNemar's exact test.

    Pass (n,) for independent items. Pass (blocks, items) for correlated ones, such as the seconds
    of one minute: each block then counts once.
    """
    gain = new_right.astype(np.int8) - old_right
    gains = gain.sum(axis=1) if gain.ndim == 2 else gain
    wins, losses = int((gains > 0).sum()), int((gains < 0).sum())
    p_value = 1.0 if wins == losses else float(2 * bdtr(min(wins, losses), wins + losses, 0.5))
    return {
        "fixed": int((gain > 0).sum()),
        "broken": int((gain < 0).sum()),
        "p_value": p_value,
        "too_few": 0 < wins + losses < FEWEST_DIFFERENCES,
        "conclusion": "chance"
        if p_value >= SIGNIFICANCE_LEVEL
        else "better"
        if wins > losses
        else "worse",
    }


def blocked_proportion(hits: NDArray[Any], totals: NDArray[Any]) -> dict[str, Any]:
    """A proportion over blocks of correlated items. Its interval uses the effective sample size."""
    whole = proportion(int(hits.sum()), int(totals.sum()))
    if (share := whole["value"]) is None:
        return whole
    variance = ((hits - share * totals) ** 2).sum() / totals.sum() ** 2
    effective_size = share * (1 - share) / variance if variance else np.count_nonzero(totals)
    effective_size = float(min(effective_size, totals.sum()))
    widened = proportion(share * effective_size, effective_size)
    return whole | {"low": widened["low"], "high": widened["high"]}
