"""Faster CPU backward passes for two layers. They compute the same values as PyTorch's own."""

from typing import Any

import torch
from torch import nn
from torch.nn import functional


class PReLU(nn.PReLU):
    """`nn.PReLU` with a vectorised CPU backward pass, which PyTorch lacks."""

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        if not _needs_cpu_gradient(input):
            return super().forward(input)
        return _PReLU.apply(input, self.weight.to(input.dtype))  # type: ignore[no-any-return]


class DepthwiseAsymmetricConv(nn.Conv2d):
    """A depthwise 3x1 (axis 0) or 1x3 convolution, with a fast CPU backward pass when dilated."""

    def __init__(self, channels: int, axis: int, dilation: int) -> None:
        size, padding = ((1, 3), (0, dilation)) if axis else ((3, 1), (dilation, 0))
        super().__init__(channels, channels, size, 1, padding, dilation, channels, bias=False)

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        if self.dilation[0] == 1 or not _needs_cpu_gradient(input):
            return super().forward(input)
        weight = self.weight.to(input.dtype)
        return _DepthwiseAsymmetricConv.apply(input, weight, self.padding)  # type: ignore[no-any-return]


def _needs_cpu_gradient(x: torch.Tensor) -> bool:
    return x.is_cpu and torch.is_grad_enabled()


class _PReLU(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: torch.Tensor, slopes: torch.Tensor) -> torch.Tensor:
        ctx.save_for_backward(x, slopes)
        return functional.prelu(x, slopes)

    @staticmethod
    def backward(ctx: Any, *grad_outputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        (x, slopes), (gradient,) = ctx.saved_tensors, grad_outputs
        above = torch.ops.aten.threshold_backward(gradient, x, 0)
        below = gradient - above
        return above.addcmul_(below, slopes.view(-1, 1, 1)), below.mul_(x).sum(dim=(0, 2, 3))


class _DepthwiseAsymmetricConv(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, x: torch.Tensor, taps: torch.Tensor, padding: tuple[int, int]
    ) -> torch.Tensor:
        ctx.save_for_backward(x, taps)
        ctx.padding = padding
        return functional.conv2d(x, taps, None, 1, padding, max(padding), len(taps))

    @staticmethod
    def backward(ctx: Any, *grad_outputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, None]:
        (x, taps), (gradient,), (down, across) = ctx.saved_tensors, grad_outputs, ctx.padding
        dilation, axis = max(down, across), 2 if down else 3
        grad_x = functional.conv2d(
            gradient, taps.flip(axis), None, 1, ctx.padding, dilation, len(taps)
        )
        padded = functional.pad(x, (across, across, down, down))
        grad_taps = [
            (gradient * padded.narrow(axis, tap * dilation, x.shape[axis])).sum(dim=(0, 2, 3))
            for tap in range(3)
        ]
        return grad_x, torch.stack(grad_taps, dim=1).view_as(taps), None
