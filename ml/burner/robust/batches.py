"""Training batches: real and imitated flames, as all sorts of camera would show them."""

import torch
from torch import Tensor

from ml.burner.robust.camera_augmentation import through_other_camera
from ml.burner.robust.examples import SEEN_FROM, Examples
from ml.burner.robust.flame_augmentation import FlameAugmentation
from ml.burner.robust.network import SEMI_STABLE_FROM, Outputs
from ml.burner.robust.random_fields import chance
from ml.burner.robust.steady_flame import UNSTABLE_BELOW
from ml.labels import State

REAL_SHARE = 0.2
"""The share of a batch that each state's real seconds fill. Imitations fill the rest."""
OUT_SHARE = 0.1
P_UNALTERED, P_NEIGHBOUR, P_FROZEN = 0.15, 0.4, 0.04
LARGEST_DEPARTURE = 10
NEVER_STABLE_FROM = 20
"""Whatever the labels, a flame whose departures add up to this is not stable."""
OUT_BELOW, ALIGHT_FROM = 0.25, 0.45
"""The strengths at which an unstable flame is clearly out, and clearly still burning."""


class BatchSampler:
    """Gives maps with their targets: departures and probabilities, or NaN where not known."""

    def __init__(self, examples: Examples) -> None:
        self._steady = examples.steady_flame
        self._flames = FlameAugmentation(self._steady)
        self._maps = self._steady.maps.new_tensor(examples.maps)
        states = torch.tensor(examples.states, dtype=torch.long, device=self._maps.device)
        self._weights = 1 / self._maps.new_tensor(examples.counts).clamp(min=SEEN_FROM)[states]
        self._seen = examples.seen
        in_main_campaign = states.new_tensor(examples.campaigns) == examples.main_campaign
        self._targets = self._real_targets(states, in_main_campaign)

    def sample(self, size: int) -> tuple[Tensor, Outputs]:
        real = round(size * REAL_SHARE * sum(self._seen))
        out = round(size * (OUT_SHARE if self._seen[State.UNSTABLE] else REAL_SHARE))
        parts = self._real(real), self._changed(size - real - out), self._extinguished(out)
        maps = torch.cat([maps for maps, _ in parts])
        targets = Outputs(*map(torch.cat, zip(*(targets for _, targets in parts), strict=True)))

        altered = through_other_camera(self._flames.in_other_furnace(maps, p_neighbour=P_NEIGHBOUR))
        maps = torch.where(chance(maps, P_UNALTERED), maps, altered)
        # A frozen picture has no flicker, so only its mean tells whether it shows a flame.
        frozen = chance(maps, P_FROZEN).flatten()
        maps[frozen, 1] = 0
        targets.departures[frozen] = targets.semi_stable[frozen] = torch.nan
        targets.departures.clamp_(-LARGEST_DEPARTURE, LARGEST_DEPARTURE)
        return maps, targets

    def _real_targets(self, states: Tensor, in_main_campaign: Tensor) -> Outputs:
        unstable, strength = states == State.UNSTABLE, self._steady.strength(self._maps)
        alight = ~unstable | (in_main_campaign & (strength >= ALIGHT_FROM))
        out = unstable & in_main_campaign & (strength < OUT_BELOW)
        measured = alight & in_main_campaign
        return Outputs(
            departures=_known(self._steady.departures(self._maps), measured[:, None]),
            semi_stable=_known(states == State.SEMI_STABLE, ~unstable),
            unstable=unstable.float(),
            out=_known(out, out | alight),
        )

    def _real(self, count: int) -> tuple[Tensor, Outputs]:
        rows = self._weights.multinomial(count, replacement=True)
        return self._maps[rows], Outputs(*(each[rows] for each in self._targets))

    def _changed(self, count: int) -> tuple[Tensor, Outputs]:
        """Imitations teach the departures. They teach states mainly where real ones are lacking."""
        maps = self._flames.changed(self._steady.sample(count))
        departures = self._steady.departures(maps)
        no, unknown = maps.new_zeros(count), maps.new_full((count,), torch.nan)
        total = departures.relu().sum(dim=1)
        taught = (total > NEVER_STABLE_FROM) | (not self._seen[State.SEMI_STABLE])
        semi_stable = _known(total > SEMI_STABLE_FROM, taught)
        weak = self._steady.strength(maps) < UNSTABLE_BELOW
        unstable = unknown if all(self._seen) else weak.float()
        return maps, Outputs(departures, semi_stable, unstable, no)

    def _extinguished(self, count: int) -> tuple[Tensor, Outputs]:
        maps = self._flames.extinguished(self._steady.sample(count))
        yes, unknown = maps.new_ones(count), maps.new_full((count, 4), torch.nan)
        return maps, Outputs(unknown, unknown[:, 0], yes, yes)


def _known(values: Tensor, where: Tensor) -> Tensor:
    return torch.where(where, values.float(), torch.nan)
