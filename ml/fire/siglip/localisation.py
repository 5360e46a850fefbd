"""From a heat map to boxes."""

import cv2
import numpy as np
from numpy.typing import NDArray

from ml.readers.boxes import Edges

Heat = NDArray[np.float32]
"""A square grid of evidence over the whole image, zero where there is none."""

SMOOTHING_CELLS = 0.85
MIN_SHARE_OF_PEAK = 0.5
MAX_BOXES = 3


def smoothed(contributions: Heat) -> Heat:
    """Spread the patches' positive contributions. That also covers patches that were not read."""
    return np.asarray(cv2.GaussianBlur(contributions.clip(min=0), (0, 0), SMOOTHING_CELLS))


def boxes_around_peaks(heat: Heat) -> list[Edges]:
    """A box for each region of strong evidence, the strongest first. There is always one."""
    strong = (heat >= MIN_SHARE_OF_PEAK * heat.max()).astype(np.uint8)
    count, regions, stats, _ = cv2.connectedComponentsWithStats(strong)
    in_order = sorted(range(1, count), key=lambda region: -heat[regions == region].max())
    return [Edges.from_corner(*(stats[n, :4] / len(heat)).tolist()) for n in in_order[:MAX_BOXES]]


def in_whole_image(box: Edges, tile: Edges) -> Edges:
    """Convert fractions of a tile into fractions of the image that it was cut from."""
    width, height = tile.right - tile.left, tile.bottom - tile.top
    return Edges.around(
        [tile.left + x * width for x in (box.left, box.right)],
        [tile.top + y * height for y in (box.top, box.bottom)],
    )


def tile_around(box: Edges, size: tuple[int, int], *, margin: float, min_side: float) -> Edges:
    """A square that is `margin` times as large as the box, and lies within an image of this size.

    `min_side` is a share of the image's shorter side.
    """
    width, height = size
    longer = max((box.right - box.left) * width, (box.bottom - box.top) * height)
    side = min(max(margin * longer, min_side * min(size), 1), *size)
    across, down = side / width, side / height
    left = min(max((box.left + box.right - across) / 2, 0), 1 - across)
    top = min(max((box.top + box.bottom - down) / 2, 0), 1 - down)
    return Edges.from_corner(left, top, across, down)
