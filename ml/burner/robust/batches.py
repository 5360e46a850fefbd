"""Training batches: real and imitated flames, as all sorts of camera would show them."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ml.burner.features.grey_maps import GreyMaps
from ml.burner.robust.camera_augmentation import through_other_camera
from ml.burner.robust.flame_augmentation import FlameAugmentation
from ml.burner.robust.random_fields import chance
from ml.burner.robust.steady_flame import SteadyFlame
from ml.labels import FLAME_STATES, UNLABELLED, State

REAL_SHARE = 0.2
"""The share of a batch that each state's real seconds fill. Imitations fill the rest."""
OUT_SHARE = 0.1
P_UNALTERED, P_NEIGHBOUR, P_FROZEN = 0.15, 0.4, 0.04
SEMI_STABLE_FROM = 4.0
"""Where no semi-stable flame was seen: the sum of departures at which a flame counts as one."""
LARGEST_DEPARTURE = 10


class Batch(NamedTuple):
    """The network's input, and its targets. One that is not known is UNLABELLED or NaN."""

    maps: Tensor
    states: Tensor
    departures: Tensor
    out: Tensor


class BatchSampler:
    def __init__(self, maps: GreyMaps, states: NDArray[np.int8]) -> None:
        """`states` has a flame state for each of `maps`. The best of them is steady running."""
        steady = states == states.min()
        self._steady = SteadyFlame(maps[steady], maps[~steady])
        self._flames = FlameAugmentation(self._steady)
        self._maps = self._steady.maps.new_tensor(maps)
        self._states = torch.tensor(states, dtype=torch.long, device=self._maps.device)
        counts = self._states.bincount(minlength=len(FLAME_STATES))
        self._weights, self._seen = 1 / counts[self._states], (counts > 0).tolist()

    def sample(self, size: int) -> Batch:
        real = round(size * REAL_SHARE * sum(self._seen))
        out = round(size * (OUT_SHARE if self._seen[State.UNSTABLE] else REAL_SHARE))
        parts = self._real(real), self._changed(size - real - out), self._extinguished(out)
        maps, states, departures, is_out = map(torch.cat, zip(*parts, strict=True))

        altered = through_other_camera(self._flames.in_other_furnace(maps, p_neighbour=P_NEIGHBOUR))
        maps = torch.where(chance(maps, P_UNALTERED), maps, altered)
        # A frozen picture has no flicker, so only its mean tells whether it shows a flame.
        frozen = chance(maps, P_FROZEN).flatten()
        maps[frozen, 1], departures[frozen] = 0, torch.nan
        states[frozen & (states != State.UNSTABLE)] = UNLABELLED
        return Batch(maps, states, departures.clamp(-LARGEST_DEPARTURE, LARGEST_DEPARTURE), is_out)

    def _real(self, count: int) -> Batch:
        """An unstable flame may be out, or only lifted, so those seconds teach the state alone."""
        rows = self._weights.multinomial(count, replacement=True)
        maps, states = self._maps[rows], self._states[rows]
        alight = torch.where(states == State.UNSTABLE, torch.nan, 1.0)
        return Batch(maps, states, self._steady.departures(maps) * alight[:, None], 1 - alight)

    def _changed(self, count: int) -> Batch:
        maps = self._flames.changed(self._steady.sample(count))
        departures = self._steady.departures(maps)
        states = (departures.clamp(min=0).sum(dim=1) > SEMI_STABLE_FROM).long()
        if self._seen[State.SEMI_STABLE]:
            states.fill_(UNLABELLED)
        return Batch(maps, states, departures, maps.new_zeros(count))

    def _extinguished(self, count: int) -> Batch:
        maps = self._flames.extinguished(self._steady.sample(count))
        states = self._states.new_full((count,), State.UNSTABLE)
        return Batch(maps, states, maps.new_full((count, 4), torch.nan), maps.new_ones(count))
