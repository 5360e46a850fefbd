"""ResNet34's residual blocks in 8-bit integers, on the oneDNN kernels that come with PyTorch."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval
from torchvision.models.resnet import BasicBlock

from ml.bundle import Arrays
from ml.fire.networks.resnet import LAYERS, FirstStage

LARGEST_WEIGHT = 63
"""Seven bits. Without VNNI, a CPU adds pairs of products in 16 bits, and eight would overflow."""


class Scale(NamedTuple):
    """A byte stands for `step * (byte - zero)`."""

    step: float
    zero: int

    @classmethod
    def up_to(cls, greatest: float, *, signed: bool = False) -> "Scale":
        zero = 128 if signed else 0
        return cls(max(greatest, 1e-6) / (255 - zero), zero)


@torch.no_grad()
def collect_activation_stats(
    stage: FirstStage, batches: Iterable[torch.Tensor], layers: int = LAYERS
) -> Arrays:
    """What quantising needs: each convolution's mean input, and other layers' greatest output."""
    seen: dict[str, list[torch.Tensor]] = {}

    def note(name: str, layer: nn.Module, given: tuple[torch.Tensor], made: torch.Tensor) -> None:
        if isinstance(layer, nn.Conv2d):
            figures = given[0].mean(dim=(2, 3))
        else:
            figures = (made.abs() if "downsample" in name else made).amax(dim=(1, 2, 3))
        seen.setdefault(name, []).append(figures)

    hooks = [
        layer.register_forward_hook(partial(note, name))
        for name, layer in stage.resnet.named_modules()
        if isinstance(layer, nn.Conv2d | nn.BatchNorm2d | BasicBlock)
    ]
    try:
        for images in batches:
            with torch.autocast(images.device.type, enabled=False):
                stage.features(images, until=layers)
    finally:
        for hook in hooks:
            hook.remove()
    found = {name: torch.cat(parts).cpu().numpy() for name, parts in seen.items()}
    return {
        name: figures.mean(axis=0) if figures.ndim == 2 else np.array(figures.max())
        for name, figures in found.items()
    }


class Int8Features:
    """Stands in for `FirstStage.features`, or for the first few of its layers.

    The stem stays in float32. Rounding it would cause half of all the error, and save no time.
    """

    def __init__(self, stage: FirstStage, activation_stats: Arrays, layers: int = LAYERS) -> None:
        net = stage.resnet
        self._stem = nn.Sequential(fuse_conv_bn_eval(net.conv1, net.bn1), net.maxpool)
        self._first_scale = scale = Scale.up_to(float(activation_stats["bn1"]))
        self._blocks = []
        for layer in range(1, layers):
            for name, block in net.get_submodule(f"layer{layer}").named_children():
                self._blocks.append(_Block(block, f"layer{layer}.{name}", activation_stats, scale))
                scale = self._blocks[-1].second.gives
        self._last_scale = scale

    @torch.no_grad()
    def __call__(self, images: torch.Tensor) -> torch.Tensor:
        with torch.autocast(images.device.type, enabled=False):
            x: torch.Tensor = self._stem(images).cpu()
        x = x.div_(self._first_scale.step).add_(0.5).clamp_(0, 255).byte()
        for block in self._blocks:
            x = block(x)
        return x.to(images.device).float().mul_(self._last_scale.step)


class _Block:
    def __init__(
        self, block: BasicBlock, name: str, activation_stats: Arrays, takes: Scale
    ) -> None:
        def mean_into(part: str) -> torch.Tensor:
            return torch.from_numpy(activation_stats[f"{name}.{part}"])

        inner, gives = (Scale.up_to(float(activation_stats[at])) for at in (f"{name}.bn1", name))
        self.first = _Convolution(block.conv1, block.bn1, mean_into("conv1"), takes, inner)
        self.second = _Convolution(block.conv2, block.bn2, mean_into("conv2"), inner, gives)
        self.shortcut = None
        if block.downsample:
            passed = Scale.up_to(float(activation_stats[f"{name}.downsample.1"]), signed=True)
            convolution, norm = block.downsample
            self.shortcut = _Convolution(convolution, norm, mean_into("conv1"), takes, passed)

    def __call__(self, x: torch.Tensor) -> torch.Tensor:
        inner = self.first(x, "relu")
        if self.shortcut:
            return self.second.added_to(self.shortcut(x, "none"), self.shortcut.gives, inner)
        return self.second.added_to(x, self.first.takes, inner)


class _Convolution:
    """From bytes to bytes, with its batch normalisation folded in."""

    def __init__(
        self,
        convolution: nn.Conv2d,
        norm: nn.BatchNorm2d,
        mean_input: torch.Tensor,
        takes: Scale,
        gives: Scale,
    ) -> None:
        self.takes, self.gives = takes, gives
        folded = fuse_conv_bn_eval(convolution, norm).cpu().requires_grad_(False)
        steps = folded.weight.abs().amax(dim=(1, 2, 3)).clamp(min=1e-12) / LARGEST_WEIGHT
        weights = (folded.weight / steps.view(-1, 1, 1, 1)).round()
        # Rounding shifts each channel's mean output, and the bias takes that back.
        error = (weights * steps.view(-1, 1, 1, 1) - folded.weight).sum(dim=(2, 3))
        assert folded.bias is not None
        bias = folded.bias - (error * mean_input).sum(dim=1)
        shape = folded.stride, folded.padding, folded.dilation, folded.groups
        packed = torch.ops.onednn.qconv_prepack(weights.char(), steps, *takes, *shape)
        self._weights = packed, steps, torch.zeros(len(steps), dtype=torch.long)
        self._rest = bias, *shape, *gives, None

    def __call__(self, x: torch.Tensor, activation: str) -> torch.Tensor:
        made: torch.Tensor = torch.ops.onednn.qconv2d_pointwise(
            x, *self.takes, *self._weights, *self._rest, activation, [], ""
        )
        return made

    def added_to(self, total: torch.Tensor, its_scale: Scale, x: torch.Tensor) -> torch.Tensor:
        """The ReLU of `total` plus this convolution of `x`. It overwrites `total`."""
        made: torch.Tensor = torch.ops.onednn.qconv2d_pointwise.binary(
            x, *self.takes, *self._weights, total, *self._rest, *its_scale, "sum", 1, "relu", [], ""
        )
        return made
