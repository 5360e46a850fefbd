"""The convolutional auto-encoder of Qiu et al. (2019), Table 2."""

import hashlib
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn import functional

from ml.device import Compute
from ml.feature_cache import FeatureCache
from ml.weights import cache_for_weights

BOTTLENECK_SHAPE = (16, 16, 16)
BOTTLENECK_SIZE = 4096
BATCH = 16


class Encoder(nn.Module):
    """Maps frames (n, 3, 128, 128), from 0 to 1, to latent vectors (n, latent_size)."""

    def __init__(self, latent_size: int) -> None:
        super().__init__()
        # Pooling before the ReLU gives the same values, on a quarter of the pixels.
        self.convolutions = nn.Sequential(
            *(
                nn.Sequential(
                    _convolution(in_channels, out_channels), nn.MaxPool2d(2), nn.ReLU(inplace=True)
                )
                for in_channels, out_channels in ((3, 64), (64, 32), (32, 16))
            )
        )
        self.dense = nn.Sequential(
            nn.Flatten(),
            nn.Linear(BOTTLENECK_SIZE, BOTTLENECK_SIZE),
            nn.ReLU(),
            nn.Linear(BOTTLENECK_SIZE, latent_size),
            nn.ReLU(),
        )
        self._feature_cache, self._latent_dtype = (
            FeatureCache(),
            np.dtype((np.float32, (latent_size,))),
        )

    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        latent: torch.Tensor = self.dense(self.convolutions(frames))
        return latent

    def with_cache(self, feature_cache: FeatureCache) -> Self:
        """Cache each frame's latent vector from now on. The weights must not change again."""
        self._feature_cache = cache_for_weights(self, feature_cache)
        return self

    @torch.inference_mode()
    def encode(self, frames: NDArray[np.uint8]) -> NDArray[np.float32]:
        """Mean frames (n, 128, 128, 3) to latent vectors. In float32, so that machines agree."""

        def compute(indices: list[int]) -> NDArray[np.float32]:
            batches = torch.split(Compute.detect().pixels(frames[indices]), BATCH)
            return torch.cat([self(batch) for batch in batches]).cpu().numpy()

        keys = [hashlib.sha256(frame.tobytes()).hexdigest() for frame in frames]
        return self._feature_cache.get_or_compute(keys, compute, self._latent_dtype)


class UpsampledConvolution(nn.Conv2d):
    """Nearest-neighbour upsampling by 2 and a 3x3 convolution, fused into one operation.

    After upsampling, neighbouring kernel weights multiply copies of the same pixel. Summing them
    first gives an equivalent 4x4 transposed convolution, with 4/9 of the multiplications.
    """

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__(in_channels, out_channels, kernel_size=3, padding=1)

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        padded = functional.pad(self.weight, (1, 1, 1, 1))
        summed = functional.avg_pool2d(padded, 2, stride=1, divisor_override=1)
        kernel = summed.flip(2, 3).transpose(0, 1).contiguous(memory_format=torch.channels_last)
        return functional.conv_transpose2d(input, kernel, self.bias, stride=2, padding=1)


class Decoder(nn.Module):
    """Latent vectors to logits (n, 3, 128, 128). The paper's sigmoid is part of the loss."""

    def __init__(self, latent_size: int) -> None:
        super().__init__()
        self.dense = nn.Sequential(
            nn.Linear(latent_size, BOTTLENECK_SIZE), nn.ReLU(), nn.Unflatten(1, BOTTLENECK_SHAPE)
        )
        self.convolutions = nn.Sequential(
            _convolution(16, 16),
            nn.ReLU(inplace=True),
            UpsampledConvolution(16, 32),
            nn.ReLU(inplace=True),
            UpsampledConvolution(32, 64),
            nn.ReLU(inplace=True),
        )
        self.output = UpsampledConvolution(64, 3)

    def forward(self, latent: torch.Tensor) -> torch.Tensor:
        grid = self.dense(latent).contiguous(memory_format=torch.channels_last)
        logits: torch.Tensor = self.output(self.convolutions(grid))
        return logits


class AutoEncoder(nn.Module):
    def __init__(self, latent_size: int = 1024) -> None:
        super().__init__()
        self.encoder = Encoder(latent_size)
        self.decoder = Decoder(latent_size)
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d | nn.Linear) and layer.bias is not None:
                nn.init.xavier_uniform_(layer.weight)
                nn.init.zeros_(layer.bias)

    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self.decoder(self.encoder(frames))
        return logits

    @torch.inference_mode()
    def reconstruct(self, frames: NDArray[np.uint8]) -> NDArray[np.float32]:
        """The reconstruction of each frame: (n, 128, 128, 3), from 0 to 1."""
        batches = torch.split(Compute.detect().pixels(frames), BATCH)
        return (
            torch.cat([self(batch).sigmoid() for batch in batches])
            .permute(0, 2, 3, 1)
            .cpu()
            .numpy()
        )


def _convolution(in_channels: int, out_channels: int) -> nn.Conv2d:
    return nn.Conv2d(in_channels, out_channels, kernel_size=3, padding=1)
