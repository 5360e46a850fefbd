"""The real seconds that the network learns from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ml.burner.features.grey_maps import GreyMaps
from ml.burner.robust.steady_flame import SteadyFlame
from ml.labels import FLAME_STATES

MAX_EXAMPLES = 2000
"""Of each state in each campaign. It bounds the memory that a long video needs."""
SEEN_FROM = 15
"""A state with fewer examples, which may be one wrong label, is still learnt from imitations."""


@dataclass(frozen=True)
class Examples:
    maps: GreyMaps
    states: NDArray[np.int8]
    """(n,): a flame state for each. The best one among them is steady running."""
    campaigns: NDArray[np.intp]

    @classmethod
    def sample(cls, maps: GreyMaps, states: NDArray[np.int8], campaigns: NDArray[np.intp]) -> Self:
        kinds = campaigns * len(FLAME_STATES) + states
        groups = (np.flatnonzero(kinds == kind) for kind in np.unique(kinds))
        rows = np.sort(np.concatenate([subsample(group) for group in groups]))
        return cls(maps[rows], states[rows], campaigns[rows])

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.states, minlength=len(FLAME_STATES))

    @cached_property
    def seen(self) -> list[bool]:
        """For each flame state, whether it is learnt from real seconds alone."""
        best = self.states.min()
        return [bool(self.counts[state] >= SEEN_FROM or state == best) for state in FLAME_STATES]

    @cached_property
    def main_campaign(self) -> int:
        """The one with the most steady running, which defines the steady flame.

        Another campaign may have another view, in which a comparison with that flame would mislead.
        """
        return int(np.bincount(self.campaigns[self._steady]).argmax())

    @cached_property
    def steady_flame(self) -> SteadyFlame:
        own = self.campaigns == self.main_campaign
        return SteadyFlame(self.maps[own & self._steady], self.maps[own & ~self._steady])

    @property
    def _steady(self) -> NDArray[np.bool_]:
        return np.asarray(self.states == self.states.min())


def subsample(rows: NDArray[np.intp]) -> NDArray[np.intp]:
    """At most MAX_EXAMPLES of them, evenly spaced."""
    return rows[:: -(-len(rows) // MAX_EXAMPLES)]
