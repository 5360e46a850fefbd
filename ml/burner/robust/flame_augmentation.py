"""Imitating what happens to a flame: it dims, lifts, shortens, pulses or goes out."""

import math

import torch
from torch import Tensor

from ml.burner.robust.random_fields import chance, coordinates, sample, smooth_noise, uniform
from ml.burner.robust.steady_flame import SteadyFlame
from ml.burner.states.causes import Cause

LARGEST_CHANGES = {Cause.DIMMER: 1.6, Cause.LIFTED: 0.45, Cause.SHORTER: 0.35, Cause.PULSING: 1.2}
"""Dimming and pulsing are natural logarithms of a factor. The others are shares of the length."""
MOST_ALIKE = 0.8
"""A neighbour with a higher cosine similarity to this burner's flame cannot be told from it."""


class FlameAugmentation:
    """Each method takes and gives maps (n, 2, side, side)."""

    def __init__(self, steady: SteadyFlame) -> None:
        self._steady = steady

    def changed(self, maps: Tensor) -> Tensor:
        """The flame changes in several ways at once, mostly by a little, and mostly for worse."""
        size = uniform(maps, 0, 1)
        dimmer, lifted, shorter, pulsing = (
            size * uniform(maps, -0.3 * largest, largest, p=0.7)
            for largest in LARGEST_CHANGES.values()
        )
        (x, y), (dx, dy), along = coordinates(maps), self._steady.axis, self._steady.along

        # A flame's end moves in part by squeezing the flame, and in part by cutting into it.
        squeezed = torch.where((lifted < 0) | (shorter < 0), 1, uniform(maps, 0, 1))
        start, end = lifted * squeezed, 1 - shorter * squeezed
        moved = (along - start) / (end - start) - along
        own = self._steady.flame_of(maps)
        flame = sample(own, x + moved * dx, y + moved * dy)
        softness = uniform(maps, 0.03, 0.08)
        uncut = torch.sigmoid((along - lifted) / softness + 3 * squeezed) * torch.sigmoid(
            (1 - shorter - along) / softness + 3 * squeezed
        )
        mean, flicker = (flame * torch.where(squeezed < 1, uncut, 1)).chunk(2, dim=1)

        mean = mean * (-dimmer).exp()
        where = 1 + smooth_noise(maps, 5) * uniform(maps, 0, 1.5)
        flicker = flicker * (pulsing * where - dimmer).exp()
        return maps - own + torch.cat([mean, flicker], dim=1)

    def extinguished(self, maps: Tensor) -> Tensor:
        """The flame is gone. A trace may stay, as the hot wall behind it still glows."""
        glow = uniform(maps, 0, 0.12, p=0.5)
        trace = torch.cat([glow, glow * uniform(maps, 0, 1)], dim=1)
        dark = maps - self._steady.flame_of(maps) * (1 - trace)
        glowing = smooth_noise(maps, 4) * uniform(maps, 0, 0.5)
        flickering = smooth_noise(maps, 8) * uniform(maps, 0, 1) + uniform(maps, -1.5, 0.5)
        return dark * torch.cat([glowing, flickering], dim=1).exp()

    def in_other_furnace(self, maps: Tensor, *, p_neighbour: float) -> Tensor:
        """The furnace glows more or less, and another burner's flame may be in the picture."""
        glow = uniform(maps, -0.3, 0.4) + smooth_noise(maps, 3) * uniform(maps, 0, 0.25)
        maps = maps + glow * self._steady.background
        return torch.where(chance(maps, p_neighbour), self._with_neighbour(maps), maps)

    def _with_neighbour(self, maps: Tensor) -> Tensor:
        """A steady second of this burner, turned, scaled and moved, stands in for the neighbour."""
        other = self._steady.sample(len(maps))
        x, y = coordinates(maps)
        x, y = x - uniform(maps, -1, 1), y - uniform(maps, -1, 1)
        # Burners in one wall are parallel, and those in opposite walls are mirror images.
        x, y = (each * torch.where(chance(maps, 0.5), -1, 1) for each in (x, y))
        turn, scale = uniform(maps, -math.pi, math.pi, p=0.5), uniform(maps, 0.4, 1.1)
        centre_x, centre_y = self._steady.centre
        placed = sample(
            torch.cat([self._steady.flame_of(other), other], dim=1),
            (x * turn.cos() - y * turn.sin()) / scale + centre_x,
            (x * turn.sin() + y * turn.cos()) / scale + centre_y,
        )
        flame, whole = (placed * uniform(maps, 0.6, 1.2)).chunk(2, dim=1)
        added = torch.cat([maps[:, :1] + flame[:, :1], maps[:, 1:].hypot(flame[:, 1:])], dim=1)
        # Where one flame hides the other, the brighter of the two shows.
        spread = maps[:, 1:].hypot(whole[:, 1:]) + 1e-3
        in_front = torch.sigmoid(1.7 * (whole[:, :1] - maps[:, :1]) / spread)
        both = torch.where(chance(maps, 0.5), added, maps.lerp(whole, in_front))
        usual = self._steady.usual_flame.flatten(1)
        alike = torch.cosine_similarity(flame[:, 0].flatten(1), usual)
        return torch.where(alike[:, None, None, None] < MOST_ALIKE, both, maps)
