"""The real seconds that the network learns from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ml.burner.features.grey_maps import GreyMaps
from ml.burner.robust.steady_flame import SteadyFlame


@dataclass(frozen=True)
class Examples:
    maps: GreyMaps
    states: NDArray[np.int8]
    """(n,): a flame state for each. The best one among them is steady running."""
    campaigns: NDArray[np.intp]

    @cached_property
    def measurable(self) -> NDArray[np.bool_]:
        """(n,): true in the campaign with the most steady running, which defines the steady flame.

        Another campaign may have another view, in which a comparison with it would mislead.
        """
        return np.asarray(self.campaigns == np.bincount(self.campaigns[self._steady]).argmax())

    @cached_property
    def steady_flame(self) -> SteadyFlame:
        own, steady = self.maps[self.measurable], self._steady[self.measurable]
        return SteadyFlame(own[steady], own[~steady])

    @property
    def _steady(self) -> NDArray[np.bool_]:
        return np.asarray(self.states == self.states.min())
