"""A burner's steady flame, and how far another second departs from it on the same view."""

import torch
from torch import Tensor

from ml.burner.features.grey_maps import GreyMaps
from ml.burner.robust.flame_layout import BACKGROUND_QUANTILE, FlameLayout
from ml.burner.robust.random_fields import coordinates
from ml.burner.states.causes import Cause
from ml.device import Compute

LEAST_SPREADS = {Cause.DIMMER: 0.05, Cause.LIFTED: 0.015, Cause.SHORTER: 0.04, Cause.PULSING: 0.12}
"""However steady the training video, a smaller change than this is ordinary. Dimming and pulsing
are natural logarithms of a factor, and the others are shares of the flame's length."""
UNSTABLE_BELOW = 0.3
"""Unless labels say otherwise, a flame of less strength is unstable although it still burns."""
NEARLY_BLACK = 0.01
"""A furnace as dark as this says little about the exposure."""
ROOT_SHARE = 0.1
"""The root is the mean position of this share of the flame's light, nearest the burner."""


class SteadyFlame:
    def __init__(self, steady: GreyMaps, unsteady: GreyMaps) -> None:
        layout = FlameLayout.fit(steady, unsteady)
        self.maps = torch.tensor(steady, device=Compute.detect().device)
        self._mask, self.background = map(self.maps.new_tensor, (layout.mask, layout.background))
        self.usual_flame = self.flame_of(self.maps.mean(dim=0, keepdim=True))[:, 0]
        (root_x, root_y), (tip_x, tip_y) = layout.root, layout.tip
        self.centre = (root_x + tip_x) / 2, (root_y + tip_y) / 2
        self.axis = dx, dy = tip_x - root_x, tip_y - root_y
        x, y = coordinates(self.maps)
        self.along = ((x - root_x) * dx + (y - root_y) * dy) / (dx**2 + dy**2)
        """(side, side): each pixel's place on the flame's axis, from 0 at its root to 1."""
        self._places, self._order = self.along.flatten().sort()
        spread, self._usual = torch.std_mean(self._measure(self.maps), dim=0, correction=0)
        self._spread = spread.maximum(spread.new_tensor([*LEAST_SPREADS.values()]))

    def sample(self, count: int) -> Tensor:
        """The maps of some steady seconds, at random."""
        return self.maps[torch.randint(len(self.maps), (count,), device=self.maps.device)]

    def flame_of(self, maps: Tensor) -> Tensor:
        """This burner's own part of the maps (n, 2, side, side)."""
        return (maps - self.background).clamp(min=0) * self._mask

    def equally_exposed(self, maps: Tensor) -> Tensor:
        """The maps, with a gain that makes their furnace as bright as the steady one."""
        level = maps[:, 0].flatten(1).quantile(BACKGROUND_QUANTILE, dim=1)
        usual = self.maps[:, 0].mean(dim=0).quantile(BACKGROUND_QUANTILE)
        return maps * ((usual + NEARLY_BLACK) / (level + NEARLY_BLACK))[:, None, None, None]

    def strength(self, maps: Tensor) -> Tensor:
        """(n,): how strongly the steady flame's shape shows, as 1 if steady and 0 if it is gone."""
        shape = self.usual_flame - self.usual_flame.mean()
        return (maps[:, 0] * shape).sum((1, 2)) / ((shape**2).sum() + 1e-9)

    def departures(self, maps: Tensor) -> Tensor:
        """(n, 4): each measure, in standard deviations from that of the steady flame."""
        return (self._measure(maps) - self._usual) / self._spread

    def _measure(self, maps: Tensor) -> Tensor:
        light, flicker = self.flame_of(maps).flatten(2)[..., self._order].unbind(dim=1)
        weights = _shares(light**2)
        brightness, middle = (weights * light).sum(dim=1), weights @ self._places
        reach = (weights * (self._places - middle[:, None]) ** 2).sum(dim=1).sqrt()

        body = _shares((light - 0.3 * light.amax(dim=1, keepdim=True)).clamp(min=0))
        nearest = (ROOT_SHARE - body.cumsum(dim=1) + body).clamp(min=0).minimum(body)
        root = nearest @ self._places / ROOT_SHARE

        # A flame that is about to lift off wavers first at its root.
        near_root = torch.sigmoid(((middle - reach)[:, None] - self._places) / 0.05)
        wavering, lit = ((each * near_root).norm(dim=1) + 1e-4 for each in (flicker, light))
        dimness, tip = -(brightness + 1e-3).log(), middle + 2 * reach
        return torch.stack([dimness, root, -tip, (wavering / lit).log()], dim=1)


def _shares(values: Tensor) -> Tensor:
    return (values + 1e-9) / (values + 1e-9).sum(dim=1, keepdim=True)
