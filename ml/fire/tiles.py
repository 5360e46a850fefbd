"""Looking closer, so that a distant flame survives being shrunk to the networks' input."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ml.fire.transforms import SIDE

Box = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels."""

LARGE = 2 * SIDE
"""A photograph is tiled from this shorter side up. Frames of video always are."""
SCALES = (2, 4)
"""Square tiles of a half and a quarter of the shorter side, each overlapping by half."""
EACH_SCALE = 2
FEWEST_FLAME_COLOURED = 0.002
SURVEY_SIDE = 640


def promising_tiles(image: Image.Image) -> list[Box]:
    """At each scale, the tiles with the most flame colour. A tile with none is not worth a look."""
    shrink = max(1, min(image.size) // SURVEY_SIDE)
    warmth = _warmth(np.asarray(image.reduce(shrink), dtype=np.float32))
    boxes = []
    for scale in SCALES:
        side = max(min(warmth.shape) // scale, 2)
        rows, columns = (
            np.linspace(0, max(size - side, 0), max(round(2 * size / side) - 1, 1))
            .astype(int)
            .tolist()
            for size in warmth.shape
        )
        # Weighted to the middle, so that the flame is framed and not cut by an edge.
        framing = np.outer(*[np.hanning(side + 2)[1:-1]] * 2)
        scored = []
        for top in rows:
            for left in columns:
                tile = warmth[top : top + side, left : left + side]
                if tile.shape == framing.shape and (tile > 0).mean() >= FEWEST_FLAME_COLOURED:
                    scored.append(((tile * framing).sum(), left, top))
        for _, left, top in sorted(scored, reverse=True)[:EACH_SCALE]:
            boxes.append(
                (left * shrink, top * shrink, (left + side) * shrink, (top + side) * shrink)
            )
    return boxes


def _warmth(rgb: NDArray[np.float32]) -> NDArray[np.float32]:
    """Above zero for the bright reds, oranges and yellows of a wood or oil flame."""
    red, green, blue = np.moveaxis(rgb, -1, 0)
    warmth = np.clip(red - 170, 0, None) * np.clip(red - blue - 60, 0, None) * (red >= green)
    return np.asarray(warmth, dtype=np.float32)
