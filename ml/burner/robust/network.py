"""The network that reads a second's grey maps."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

LEAST_CONTRAST = 0.01
"""Added to a picture's contrast, so that the noise of a blank picture is not magnified."""
DEPARTURE_SCALE = 3
"""The departures are learnt in units of this many standard deviations, to keep them near 1."""
RULE_SCALE = 4
"""Magnifies the semi-stable rule's few weights, so that they learn faster than the layers."""
SEMI_STABLE_FROM = 5.0
"""Until labels teach better: the sum of departures at which a flame is semi-stable."""


class Outputs(NamedTuple):
    departures: Tensor
    """(n, 4): an estimate of `SteadyFlame.departures`, which holds on any view."""
    semi_stable: Tensor
    """(n,): the logit of semi-stable against stable."""
    unstable: Tensor
    """(n,): the logit that the flame is unstable, which includes being out."""
    out: Tensor
    """(n,): the logit that there is no flame at all."""

    def log_probabilities(self) -> Tensor:
        """(n, 3): those of the three states, as if they were equally common."""
        burning = functional.logsigmoid(torch.stack([-self.semi_stable, self.semi_stable], dim=1))
        unstable = self.unstable[:, None]
        return torch.cat(
            [burning + functional.logsigmoid(-unstable), functional.logsigmoid(unstable)], dim=1
        )


class FlameNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            _convolution(2, 32, stride=2),
            _convolution(32, 48, stride=2),
            _convolution(48, 48, stride=1),
            _convolution(48, 64, stride=2),
            nn.Flatten(),
            nn.Linear(64 * 4 * 4, 128),
            nn.ReLU(),
            nn.Linear(128, 4 + 2),
        )
        # Semi-stable is a linear rule on the departures, which starts as SEMI_STABLE_FROM.
        self.semi_stable = nn.Linear(2 * 4, 1)
        self.semi_stable.weight.data = torch.tensor([[0.0] * 4 + [1.0] * 4]) / RULE_SCALE
        nn.init.constant_(self.semi_stable.bias, -SEMI_STABLE_FROM / DEPARTURE_SCALE / RULE_SCALE)

    def forward(self, maps: Tensor, label_gradient: float = 1.0) -> Outputs:
        """Both maps are divided by the picture's own contrast, so exposure hardly matters.

        `label_gradient` is the share of the semi-stable rule's gradient that reaches the layers.
        """
        mean, flicker = maps.chunk(2, dim=1)
        contrast = mean.std((2, 3), keepdim=True) + LEAST_CONTRAST
        mean = (mean - mean.mean((2, 3), keepdim=True)) / contrast
        inputs = torch.cat([mean, torch.log1p(20 * flicker / contrast)], dim=1)
        outputs = self.layers(inputs.contiguous(memory_format=torch.channels_last))
        departures, (unstable, out) = outputs[:, :4].float(), outputs[:, 4:].float().unbind(dim=1)
        features = departures.detach().lerp(departures, label_gradient)
        semi_stable = self.semi_stable(torch.cat([features, features.relu()], dim=1))
        return Outputs(
            DEPARTURE_SCALE * departures,
            DEPARTURE_SCALE * RULE_SCALE * semi_stable[:, 0].float(),
            unstable.logaddexp(out),
            out,
        )


def _convolution(in_channels: int, out_channels: int, *, stride: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(in_channels, out_channels, 3, stride, padding=1, bias=False),
        nn.BatchNorm2d(out_channels),
        nn.ReLU(inplace=True),
    )
