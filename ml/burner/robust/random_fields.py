"""Random numbers, fields and warps for a batch of maps, on that batch's device."""

import torch
from torch import Tensor
from torch.nn import functional


def uniform(batch: Tensor, low: float, high: float, *, p: float = 1.0) -> Tensor:
    """(n, 1, 1, 1): a number for each map, which is 0 with a probability of 1 - `p`."""
    values, draws = torch.rand(2, len(batch), 1, 1, 1, device=batch.device).unbind()
    return (low + (high - low) * values) * (draws < p)


def chance(batch: Tensor, p: float) -> Tensor:
    """(n, 1, 1, 1): true with a probability of `p`."""
    return uniform(batch, 0, 1) < p


def smooth_noise(batch: Tensor, cells: int) -> Tensor:
    """(n, 1, side, side): a field from -1 to 1, with `cells` independent values along a side."""
    coarse = torch.rand(len(batch), 1, cells, cells, device=batch.device) * 2 - 1
    return functional.interpolate(coarse, batch.shape[2:], mode="bilinear", align_corners=True)


def coordinates(batch: Tensor) -> tuple[Tensor, Tensor]:
    """The x (1, side) and y (side, 1) of the pixels' centres. The picture spans -1 to 1."""
    side = batch.shape[-1]
    steps = (2 * torch.arange(side, device=batch.device) + 1) / side - 1
    return steps[None], steps[:, None]


def sample(batch: Tensor, x: Tensor, y: Tensor, *, outside: str = "zeros") -> Tensor:
    """Each map's values at the places `x` and `y`, which are (n, 1, side, side)."""
    grid = torch.stack([x[:, 0], y[:, 0]], dim=-1)
    return functional.grid_sample(batch, grid, padding_mode=outside, align_corners=False)


def blurred(batch: Tensor, sigma: Tensor) -> Tensor:
    """A Gaussian blur. `sigma` (n, 1, 1, 1) is in the units of `coordinates`."""
    x, y = coordinates(batch)
    kernel = torch.softmax(-0.5 * ((x - y) / sigma.clamp(min=1e-3)) ** 2, dim=-1)
    return kernel @ batch @ kernel.mT
