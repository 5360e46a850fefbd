"""Whether a burner was firing or off, so that one that is off is not taken for a failing one."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from ml.burner.evaluation.coal_bands import STOPPED_FOR_S, Bands


class Firing(IntEnum):
    UNKNOWN = -1
    OFF = 0
    FIRING = 1

    @property
    def as_bool(self) -> bool | None:
        return None if self is Firing.UNKNOWN else self is Firing.FIRING


def firing_from(coal_rate: NDArray[np.floating], bands: Bands) -> NDArray[np.int8]:
    """A Firing for each second. It is OFF once the rate has been zero for STOPPED_FOR_S."""
    seconds = np.arange(len(coal_rate), dtype=np.int32)
    last_not_zero = np.maximum.accumulate(np.where(coal_rate < bands.zero_below, -1, seconds))
    firing = (seconds - last_not_zero <= STOPPED_FOR_S).astype(np.int8)
    firing[np.isnan(coal_rate)] = Firing.UNKNOWN
    return firing
