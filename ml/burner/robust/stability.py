"""The stability index: how close the flame has lately been to steady running, from 0 to 100."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ml.burner.states.causes import Cause

MEASURED_CAUSES = np.array([Cause.DIMMER, Cause.LIFTED, Cause.SHORTER, Cause.PULSING])


@dataclass(frozen=True, kw_only=True)
class StabilityScale:
    """A bundle holds these settings. Departures are in standard deviations of steady running."""

    time_constant_s: float = 3.0
    """That of the moving average of the departures."""
    half_at: float = 8.0
    """The sum of departures at which the index is 50."""
    causes_below: float = 80.0
    """A higher index has no causes."""
    cause_share: float = 0.5
    """A departure is named as a cause from this share of the largest one."""


class StabilityIndex:
    """Follows one camera or recording, an observation at a time."""

    def __init__(self, scale: StabilityScale, window_s: int) -> None:
        self._scale = scale
        self._least_weight = 1 - math.exp(-window_s / scale.time_constant_s)
        self.reset()

    def reset(self) -> None:
        """Begin a new sequence, as after a gap."""
        self._average, self._count = np.zeros(len(MEASURED_CAUSES)), 0

    def step(self, departures: NDArray[np.float32], p_out: float) -> tuple[float, Cause]:
        """A flame-out is not averaged, so that it shows at once."""
        if p_out > 0.5:
            self.reset()
            return 0, Cause.OUT
        scale, self._count = self._scale, self._count + 1
        self._average += max(1 / self._count, self._least_weight) * (departures - self._average)
        worse = self._average.clip(min=0)
        index = 100 / (1 + (worse.sum() / scale.half_at) ** 2)
        named = (index < scale.causes_below) & (worse >= scale.cause_share * worse.max())
        return float(index), Cause(int(MEASURED_CAUSES[named].sum()))
