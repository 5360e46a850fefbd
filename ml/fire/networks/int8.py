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
"""Seven bits. Without VNNI, a CPU adds pairs of products in 16 bits, and eight would overflow.

It is part of the bundle format: stored models were calibrated with weights rounded in this way.
"""


class QuantParams(NamedTuple):
    """Affine quantisation: a byte stands for `scale * (byte - zero_point)`."""

    scale: float
    zero_point: int

    @classmethod
    def for_range(cls, greatest: float, *, signed: bool = False) -> "QuantParams":
        zero_point = 128 if signed else 0
        return cls(max(greatest, 1e-6) / (255 - zero_point), zero_point)


@torch.no_grad()
def collect_activation_stats(
    stage: FirstStage, batches: Iterable[torch.Tensor], layers: int = LAYERS
) -> Arrays:
    """Calibrate for int8: each convolution's mean input, and other layers' maximum output."""
    seen: dict[str, list[torch.Tensor]] = {}

    def record(
        name: str, layer: nn.Module, inputs: tuple[torch.Tensor], output: torch.Tensor
    ) -> None:
        if isinstance(layer, nn.Conv2d):
            values = inputs[0].mean(dim=(2, 3))
        else:
            values = (output.abs() if "downsample" in name else output).amax(dim=(1, 2, 3))
        seen.setdefault(name, []).append(values)

    hooks = [
        layer.register_forward_hook(partial(record, name))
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
        name: values.mean(axis=0) if values.ndim == 2 else np.array(values.max())
        for name, values in found.items()
    }


class Int8Features:
    """An int8 replacement for `FirstStage.features`, or for its first `layers`.

    The stem stays in float32. Quantising it would cause half of all the error, and save no time.
    """

    def __init__(self, stage: FirstStage, activation_stats: Arrays, layers: int = LAYERS) -> None:
        net = stage.resnet
        self._stem = nn.Sequential(fuse_conv_bn_eval(net.conv1, net.bn1), net.maxpool)
        self._first_params = params = QuantParams.for_range(float(activation_stats["bn1"]))
        self._blocks = []
        for layer in range(1, layers):
            for name, block in net.get_submodule(f"layer{layer}").named_children():
                self._blocks.append(_Block(block, f"layer{layer}.{name}", activation_stats, params))
                params = self._blocks[-1].second.output_params
        self._last_params = params

    @torch.no_grad()
    def __call__(self, images: torch.Tensor) -> torch.Tensor:
        with torch.autocast(images.device.type, enabled=False):
            x: torch.Tensor = self._stem(images).cpu()
        x = x.div_(self._first_params.scale).add_(0.5).clamp_(0, 255).byte()
        for block in self._blocks:
            x = block(x)
        return x.to(images.device).float().mul_(self._last_params.scale)


class _Block:
    def __init__(
        self, block: BasicBlock, name: str, activation_stats: Arrays, input_params: QuantParams
    ) -> None:
        def mean_input_of(part: str) -> torch.Tensor:
            return torch.from_numpy(activation_stats[f"{name}.{part}"])

        inner, output_params = (
            QuantParams.for_range(float(activation_stats[at])) for at in (f"{name}.bn1", name)
        )
        self.first = _Convolution(
            block.conv1, block.bn1, mean_input_of("conv1"), input_params, inner
        )
        self.second = _Convolution(
            block.conv2, block.bn2, mean_input_of("conv2"), inner, output_params
        )
        self.shortcut = None
        if block.downsample:
            shortcut_params = QuantParams.for_range(
                float(activation_stats[f"{name}.downsample.1"]), signed=True
            )
            convolution, norm = block.downsample
            self.shortcut = _Convolution(
                convolution, norm, mean_input_of("conv1"), input_params, shortcut_params
            )

    def __call__(self, x: torch.Tensor) -> torch.Tensor:
        inner = self.first(x, "relu")
        if self.shortcut:
            return self.second.added_to(
                self.shortcut(x, "none"), self.shortcut.output_params, inner
            )
        return self.second.added_to(x, self.first.input_params, inner)


class _Convolution:
    """A quantised convolution, uint8 in and out, with its batch normalisation folded in."""

    def __init__(
        self,
        convolution: nn.Conv2d,
        norm: nn.BatchNorm2d,
        mean_input: torch.Tensor,
        input_params: QuantParams,
        output_params: QuantParams,
    ) -> None:
        self.input_params, self.output_params = input_params, output_params
        folded = fuse_conv_bn_eval(convolution, norm).cpu().requires_grad_(False)
        weight_scales = folded.weight.abs().amax(dim=(1, 2, 3)).clamp(min=1e-12) / LARGEST_WEIGHT
        weights = (folded.weight / weight_scales.view(-1, 1, 1, 1)).round()
        # Bias correction: cancel the shift in each channel's mean output that rounding causes.
        error = (weights * weight_scales.view(-1, 1, 1, 1) - folded.weight).sum(dim=(2, 3))
        assert folded.bias is not None
        bias = folded.bias - (error * mean_input).sum(dim=1)
        shape = folded.stride, folded.padding, folded.dilation, folded.groups
        packed = torch.ops.onednn.qconv_prepack(
            weights.char(), weight_scales, *input_params, *shape
        )
        self._weights = packed, weight_scales, torch.zeros(len(weight_scales), dtype=torch.long)
        self._rest = bias, *shape, *output_params, None

    def __call__(self, x: torch.Tensor, activation: str) -> torch.Tensor:
        output: torch.Tensor = torch.ops.onednn.qconv2d_pointwise(
            x, *self.input_params, *self._weights, *self._rest, activation, [], ""
        )
        return output

    def added_to(
        self, total: torch.Tensor, total_params: QuantParams, x: torch.Tensor
    ) -> torch.Tensor:
        """The ReLU of `total` plus this convolution of `x`. It overwrites `total`."""
        output: torch.Tensor = torch.ops.onednn.qconv2d_pointwise.binary(
            x,
            *self.input_params,
            *self._weights,
            total,
            *self._rest,
            *total_params,
            "sum",
            1,
            "relu",
            [],
            "",
        )
        return output
