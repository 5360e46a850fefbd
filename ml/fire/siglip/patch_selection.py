"""Which of an image's patches the first stage reads. Its cost is in proportion to their number."""

import torch
from torch.nn import functional

from ml.fire.networks.siglip import PATCH


def select_patches(images: torch.Tensor, count: int) -> torch.Tensor:
    """(n, count): a quarter of the patches, evenly spread, and the most flame-coloured of the rest.

    `images` are (n, 3, SIDE, SIDE), with values from -1 to 1.
    """
    red, _, blue = images.unbind(dim=1)
    bright_and_warm = (red + 1) * (red - blue + 0.3).clamp(min=0)
    scores = functional.max_pool2d(bright_and_warm, PATCH)
    scores[:, 1::4, 0::2] = scores[:, 3::4, 1::2] = torch.inf
    # A stable sort breaks ties in the same way on every device.
    return scores.flatten(1).argsort(descending=True, stable=True)[:, :count]
