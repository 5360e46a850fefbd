"""Imitating what happens to a camera: it is knocked, fouls, or is set up differently."""

import torch
from torch import Tensor

from ml.burner.robust.random_fields import (
    blurred,
    chance,
    coordinates,
    sample,
    smooth_noise,
    uniform,
)

P_CHANGE = 0.35
"""How often each kind of change is made."""


def through_other_camera(maps: Tensor) -> Tensor:
    """Maps (n, 2, side, side), as a camera with random faults and settings would give them."""
    mean, flicker = _fouled(_obstructed(_knocked(maps))).chunk(2, dim=1)
    return torch.cat(_noisy(*_exposed(mean, flicker)), dim=1)


def _knocked(maps: Tensor) -> Tensor:
    """Shift by up to 15% of the picture, turn by up to 14 degrees, and zoom by up to 12%."""
    knocked = chance(maps, 0.6)
    x, y = coordinates(maps)
    x, y = (each + knocked * uniform(maps, -0.3, 0.3) for each in (x, y))
    turn = knocked * uniform(maps, -0.25, 0.25, p=0.5)
    zoom = 1 + knocked * uniform(maps, -0.12, 0.12, p=0.5)
    x, y = zoom * (x * turn.cos() - y * turn.sin()), zoom * (x * turn.sin() + y * turn.cos())
    # What comes into the picture is the black edge of the port, or more of the furnace.
    beyond = (torch.maximum(x.abs(), y.abs()) - 1) * maps.shape[-1] / 2 + 0.5
    shown = 1 - beyond.clamp(0, 1) * chance(maps, 0.5)
    return sample(maps, x, y, outside="border") * shown


def _obstructed(maps: Tensor) -> Tensor:
    """Slag on the port blacks out a corner, of up to a fifth of the picture."""
    x, y = (each * torch.where(chance(maps, 0.5), -1, 1) for each in coordinates(maps))
    inside = torch.minimum(x - uniform(maps, 0.1, 0.8), y - uniform(maps, 0.1, 0.8))
    covered = (inside * maps.shape[-1] / 2 + 0.5).clamp(0, 1)
    # Over much of the flame, it would leave too little to judge by.
    hides_little = (covered * maps[:, 1:]).sum((2, 3)) < 0.25 * maps[:, 1:].sum((2, 3))
    return maps * (1 - covered * chance(maps, 0.15) * hides_little[..., None, None])


def _fouled(maps: Tensor) -> Tensor:
    """Blur, shade and veil the picture. A blur also averages away the flicker of small eddies."""
    sigma = uniform(maps, 0, 0.08, p=P_CHANGE)
    x, y = coordinates(maps)
    wide = uniform(maps, 0.5, 0.85)  # the maps are square, but most pictures are not
    vignette = uniform(maps, 0, 1.8, p=P_CHANGE) * (wide * x**2 + (1 - wide) * y**2)
    soot = smooth_noise(maps, 6) * uniform(maps, 0, 0.3, p=P_CHANGE)
    mean, flicker = (blurred(maps, sigma) * (soot - vignette).exp()).chunk(2, dim=1)
    veil = uniform(maps, 0, 0.3, p=P_CHANGE) * (1 + 0.3 * smooth_noise(maps, 3))
    calmed = flicker * (1 - sigma * uniform(maps, 0, 5))
    return torch.cat([mean + veil * mean.amax((2, 3), keepdim=True), calmed], dim=1)


def _exposed(mean: Tensor, flicker: Tensor) -> tuple[Tensor, Tensor]:
    """Change the gain and the gamma. The flicker follows from two levels around the mean."""
    gain, gamma = uniform(mean, -1.3, 0.55, p=0.7).exp(), uniform(mean, -0.5, 0.5, p=P_CHANGE).exp()
    levels = torch.cat([mean - flicker, mean + flicker], dim=1) * gain
    # A flame's red saturates long before its blue, so its grey level flattens off gradually.
    over = (levels - uniform(mean, 0.35, 0.8)).relu()
    levels = (levels - over * uniform(mean, 0, 0.7, p=0.6) * (gain > 1)).clamp(1e-4, 1)
    low, high = (levels.log() * gamma).exp().chunk(2, dim=1)
    return (high + low) / 2, (high - low) / 2


def _noisy(mean: Tensor, flicker: Tensor) -> tuple[Tensor, Tensor]:
    """Add sensor noise, and the error of a flicker that is measured on only a few frames."""
    error = uniform(mean, -0.2, 0.15) + smooth_noise(mean, 8) * uniform(mean, 0, 0.3, p=0.5)
    noise = uniform(mean, 0, 0.2, p=P_CHANGE) ** 2 * (1 + 0.2 * smooth_noise(mean, 16))
    # An encoder smooths faint flicker away, the more so at a low bit rate.
    kept = (flicker - uniform(mean, 0, 0.003, p=P_CHANGE)).clamp(min=0)
    return mean, (kept * error.exp()).hypot(noise)
