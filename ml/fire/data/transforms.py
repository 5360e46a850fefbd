"""Resizing, normalisation and augmentation of the networks' input."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image

from ml.device import Compute
from ml.feature_cache import FeatureCache
from ml.fire.data.examples import Example
from ml.fire.data.preprocessing import Preprocessing

LUMA = (0.299, 0.587, 0.114)
JITTER, HUE_JITTER = 0.25, 0.02
"""Colour jitter: a fraction for brightness, contrast and saturation, and turns for hue.

Hue jitter is small because hue distinguishes flames.
"""

Squares = NDArray[np.uint8]
"""Resized RGB images, (n, side, side, 3)."""


def square(image: Image.Image, preprocessing: Preprocessing) -> NDArray[np.uint8]:
    """Resized without cropping, since a flame may be at the very edge."""
    resampling = Image.Resampling[preprocessing.resampling.upper()]
    return np.asarray(image.resize((preprocessing.side,) * 2, resampling))


def read_squares(
    examples: Sequence[Example], preprocessing: Preprocessing, cache: FeatureCache = FeatureCache()
) -> Squares:
    """Decode and resize the images in parallel, or read them from the cache."""
    side = preprocessing.side

    def read(example: Example) -> Squares:
        # One cache file per image, so that those of an unused image set can be deleted.
        own = cache.keyed_by("square", preprocessing, example.key)
        return own.get_or_compute(
            [example.key],
            lambda _: square(example.read(side), preprocessing)[None],
            np.dtype((np.uint8, (side, side, 3))),
        )

    with ThreadPoolExecutor(torch.get_num_threads()) as threads:
        return np.concatenate(list(threads.map(read, examples)))


def to_input(squares: Squares, preprocessing: Preprocessing) -> torch.Tensor:
    """Normalised (n, 3, side, side), on the device."""
    return _normalised(Compute.detect().pixels(squares), preprocessing)


def to_augmented_input(
    squares: Squares, preprocessing: Preprocessing, *, vertical_flip: bool
) -> torch.Tensor:
    """Like `to_input`, with random flips and colour jitter."""
    pixels = Compute.detect().pixels(squares).permute(0, 2, 3, 1)
    for axis in (2, 1) if vertical_flip else (2,):
        flipped = (torch.rand(len(pixels)) < 0.5).to(pixels.device)
        pixels[flipped] = pixels[flipped].flip(axis)
    with torch.autocast(pixels.device.type, enabled=False):
        recoloured = _colour_jitter(pixels.flatten(1, 2))
    return _normalised(recoloured.view_as(pixels).permute(0, 3, 1, 2), preprocessing)


def _colour_jitter(colours: torch.Tensor) -> torch.Tensor:
    """Jitter RGB values (n, pixels, 3). The four changes combine into one affine map per image."""
    count = len(colours)
    brightness, contrast, saturation = 1 + JITTER * (2 * torch.rand(3, count, 1, 1) - 1)
    angle = 2 * math.pi * HUE_JITTER * (2 * torch.rand(count, 1, 1) - 1)
    identity, to_grey = torch.eye(3), torch.tensor(LUMA)[:, None].expand(3, 3)
    # A hue shift is a rotation about the grey axis, by Rodrigues' formula.
    cross_product = (identity.roll(1, dims=1) - identity.roll(-1, dims=1)) / math.sqrt(3)
    hue_rotation = angle.cos() * identity + angle.sin() * cross_product + (1 - angle.cos()) / 3
    mix = brightness * contrast * torch.lerp(to_grey, identity, saturation) @ hue_rotation
    to_offset = (brightness * (1 - contrast) * to_grey).to(colours.device)
    offset = colours.mean(dim=1, keepdim=True) @ to_offset
    return torch.baddbmm(offset, colours, mix.to(colours.device)).clamp_(0, 1)


def _normalised(pixels: torch.Tensor, preprocessing: Preprocessing) -> torch.Tensor:
    mean, deviation = (
        pixels.new_tensor(each).view(3, 1, 1)
        for each in (preprocessing.mean, preprocessing.deviation)
    )
    return pixels.sub_(mean).div_(deviation)
