"""DualArchClassNet: DABNet's encoder, fused with ResNet34's features, under a small classifier."""

from typing import NamedTuple

import torch
from torch import nn
from torch.nn import functional

from ml.fire.networks import resnet
from ml.fire.networks.blocks import CBAM, DAB, ECA, FRS, CoordConv, activation, convolution
from ml.fire.recipe import OptionalBlocks

FUSED_CHANNELS = 64
"""ResNet34's feature map is reduced to this many channels before it is concatenated."""


class FeatureMaps(NamedTuple):
    early: torch.Tensor
    """(n, 32, 112, 112), after the first convolutions."""
    enhanced: torch.Tensor
    """(n, 128, 28, 28), after fusion, attention and CoordConv."""


class DualArchClassNet(nn.Module):
    """Maps images (n, 3, 224, 224) and ResNet34's maps (n, 512, 7, 7) to log odds of fire (n,)."""

    def __init__(self, parts: OptionalBlocks = OptionalBlocks()) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            convolution(3, 32, stride=2), convolution(32, 32), convolution(32, 32)
        )
        self.first_down = nn.Sequential(activation(32 + 3), convolution(32 + 3, 64, stride=2))
        self.first_block = nn.Sequential(
            *(DAB(64, dilation) for dilation in (2, 2)), ECA(64) if parts.eca else nn.Identity()
        )
        self.adapt = convolution(resnet.CHANNELS, FUSED_CHANNELS, size=1)
        joined = 64 + 64 + 3 + FUSED_CHANNELS
        self.second_down = nn.Sequential(activation(joined), convolution(joined, 128, stride=2))
        self.second_block = nn.Sequential(
            *(DAB(128, dilation) for dilation in (4, 4, 8, 8)),
            CBAM(128) if parts.cbam else nn.Identity(),
        )
        self.locate = nn.Sequential(activation(128 + 128 + 3), CoordConv(128 + 128 + 3, 128))
        self.refine = nn.Sequential(
            FRS(128, 128, refined=parts.frs), FRS(128, 128, refined=parts.frs)
        )
        self.condense = nn.Sequential(  # Equation 7
            nn.AdaptiveAvgPool2d(2),
            convolution(128, 56, size=1),
            nn.Conv2d(56, 28, 1),
            nn.AdaptiveMaxPool2d(1),
            nn.Flatten(),
        )
        self.classifier = nn.Sequential(
            nn.Linear(28, 14), nn.ReLU(), nn.Dropout(0.2), nn.Linear(14, 1)
        )

    def features(self, images: torch.Tensor, resnet_map: torch.Tensor) -> FeatureMaps:
        half, quarter, eighth = (functional.avg_pool2d(images, factor) for factor in (2, 4, 8))
        early = self.stem(images)
        x = self.first_down(torch.cat([early, half], dim=1))
        fused = functional.interpolate(self.adapt(resnet_map), size=x.shape[2:], mode="bilinear")
        x = self.second_down(torch.cat([self.first_block(x), x, quarter, fused], dim=1))
        return FeatureMaps(early, self.locate(torch.cat([self.second_block(x), x, eighth], dim=1)))

    def head(self, enhanced: torch.Tensor) -> torch.Tensor:
        log_odds: torch.Tensor = self.classifier(self.condense(self.refine(enhanced)))
        return log_odds.float().squeeze(1)

    def forward(self, images: torch.Tensor, resnet_map: torch.Tensor) -> torch.Tensor:
        return self.head(self.features(images, resnet_map).enhanced)
