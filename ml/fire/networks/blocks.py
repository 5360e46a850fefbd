"""The building blocks of DualArchClassNet. Inputs and outputs are (n, channels, height, width)."""

import math

import torch
from torch import nn

from ml.fire.networks.fast_gradients import DepthwiseAsymmetricConv, PReLU


def activation(channels: int) -> nn.Sequential:
    return nn.Sequential(nn.BatchNorm2d(channels), PReLU(channels))


def convolution(
    in_channels: int, out_channels: int, size: int = 3, *, stride: int = 1
) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(in_channels, out_channels, size, stride, padding=size // 2, bias=False),
        activation(out_channels),
    )


class DAB(nn.Module):
    """Depth-wise asymmetric bottleneck: a local and a dilated branch, added to the input."""

    def __init__(self, channels: int, dilation: int) -> None:
        super().__init__()
        half = channels // 2
        self.narrow = nn.Sequential(activation(channels), convolution(channels, half))
        self.local = self._branch(half, dilation=1)
        self.wide = self._branch(half, dilation)
        self.widen = nn.Sequential(activation(half), nn.Conv2d(half, channels, 1, bias=False))

    @staticmethod
    def _branch(channels: int, dilation: int) -> nn.Sequential:
        layers: list[nn.Module] = []
        for axis in (0, 1):
            layers += [DepthwiseAsymmetricConv(channels, axis, dilation), activation(channels)]
        return nn.Sequential(*layers)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        narrow = self.narrow(x)
        change: torch.Tensor = self.widen(self.local(narrow) + self.wide(narrow))
        return x + change


class ECA(nn.Module):
    """Efficient channel attention: channel weights from a 1D convolution of the channel means."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        size = int((math.log2(channels) + 1) / 2) | 1
        self.mix = nn.Conv1d(1, 1, size, padding=size // 2, bias=False)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        weights: torch.Tensor = self.mix(x.mean(dim=(2, 3)).unsqueeze(1)).sigmoid()
        return x * weights.view(len(x), -1, 1, 1)


class CBAM(nn.Module):
    """Convolutional block attention: channel attention (`which`), then spatial (`where`)."""

    def __init__(self, channels: int, reduction: int = 16) -> None:
        super().__init__()
        hidden = channels // reduction
        self.which = nn.Sequential(
            nn.Linear(channels, hidden), nn.ReLU(), nn.Linear(hidden, channels)
        )
        self.where = nn.Conv2d(2, 1, 7, padding=3)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        which: torch.Tensor = self.which(x.mean(dim=(2, 3))) + self.which(x.amax(dim=(2, 3)))
        x = x * which.sigmoid()[:, :, None, None]
        where: torch.Tensor = self.where(torch.stack([x.mean(dim=1), x.amax(dim=1)], dim=1))
        return x * where.sigmoid()


class CoordConv(nn.Module):
    """A 1x1 convolution with two extra input channels: each pixel's row and column, -1 to 1."""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.mix = convolution(in_channels + 2, out_channels, size=1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        axes = [torch.linspace(-1, 1, size, device=x.device, dtype=x.dtype) for size in x.shape[2:]]
        grid = torch.stack(torch.meshgrid(axes, indexing="ij")).expand(len(x), -1, -1, -1)
        mixed: torch.Tensor = self.mix(torch.cat([x, grid], dim=1))
        return mixed


class FRS(nn.Module):
    """Feature refinement structure, Equations 3 and 4. Unrefined, it only pools and projects."""

    def __init__(self, in_channels: int, out_channels: int, *, refined: bool = True) -> None:
        super().__init__()
        self.reduce = nn.Sequential(nn.MaxPool2d(2), convolution(in_channels, out_channels, size=1))
        self.refine = (
            nn.Sequential(
                convolution(out_channels, out_channels),
                convolution(out_channels, out_channels, size=1),
            )
            if refined
            else None
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        reduced: torch.Tensor = self.reduce(x)
        return reduced if self.refine is None else reduced + self.refine(reduced)
