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


def firing_from(
    coal_rate: NDArray[np.floating], bands: Bands, out_of_service: NDArray[np.bool_]
) -> NDArray[np.int8]:
    """A Firing for each second. NaN stands for a rate that is not known.

    A burner is off while it is out of service, which it also is once its rate has been zero for
    STOPPED_FOR_S. Whenever coal flows, it is firing.
    """
    seconds = np.arange(len(coal_rate), dtype=np.int32)
    last_not_zero = np.maximum.accumulate(np.where(coal_rate < bands.zero_below, -1, seconds))
    firing = np.full(len(coal_rate), Firing.FIRING, np.int8)
    firing[np.isnan(coal_rate)] = Firing.UNKNOWN
    firing[out_of_service | (seconds - last_not_zero > STOPPED_FOR_S)] = Firing.OFF
    firing[coal_rate >= bands.zero_below] = Firing.FIRING
    return firing
