"""The network that reads a second's grey maps."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

LEAST_CONTRAST = 0.01
"""Added to a picture's contrast, so that the noise of a blank picture is not magnified."""
DEPARTURE_SCALE = 3
"""The departures are learnt in units of this many standard deviations, to keep them near 1."""


class Outputs(NamedTuple):
    states: Tensor
    """(n, 3): logits, as if the three states were equally common."""
    departures: Tensor
    """(n, 4): an estimate of `SteadyFlame.departures`, which holds on any view."""
    out: Tensor
    """(n,): the logit that there is no flame at all."""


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
            nn.Linear(128, 3 + 4 + 1),
        )

    def forward(self, maps: Tensor) -> Outputs:
        """Both maps are divided by the picture's own contrast, so exposure hardly matters."""
        mean, flicker = maps.chunk(2, dim=1)
        contrast = mean.std((2, 3), keepdim=True) + LEAST_CONTRAST
        mean = (mean - mean.mean((2, 3), keepdim=True)) / contrast
        inputs = torch.cat([mean, torch.log1p(20 * flicker / contrast)], dim=1)
        outputs = self.layers(inputs.contiguous(memory_format=torch.channels_last))
        states, departures, out = torch.split(outputs.float(), [3, 4, 1], dim=1)
        return Outputs(states, DEPARTURE_SCALE * departures, out[:, 0])


def _convolution(in_channels: int, out_channels: int, *, stride: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(in_channels, out_channels, 3, stride, padding=1, bias=False),
        nn.BatchNorm2d(out_channels),
        nn.ReLU(inplace=True),
    )
