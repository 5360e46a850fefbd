"""From a picture to what the networks take."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image
from torchvision.transforms import v2

from ml.device import Compute

SIDE = 224
MEAN = (0.485, 0.456, 0.406)
DEVIATION = (0.229, 0.224, 0.225)


def to_input(images: Sequence[Image.Image]) -> torch.Tensor:
    """Normalised (n, 3, 224, 224). Squeezed, not cropped: a flame may be at the very edge."""
    squares = [image.resize((SIDE, SIDE), Image.Resampling.BILINEAR) for image in images]
    pixels = Compute.detect().pixels(np.array(squares))
    normalised: torch.Tensor = v2.functional.normalize(pixels, list(MEAN), list(DEVIATION))
    return normalised


def augmentation(*, upside_down: bool) -> v2.Transform:
    """Flips and colour jitter. The hue barely moves, since it is what tells a flame."""
    return v2.Compose(
        [
            v2.Resize((SIDE, SIDE)),
            v2.RandomHorizontalFlip(),
            v2.RandomVerticalFlip(p=0.5 if upside_down else 0.0),
            v2.ColorJitter(brightness=0.25, contrast=0.25, saturation=0.25, hue=0.02),
        ]
    )
