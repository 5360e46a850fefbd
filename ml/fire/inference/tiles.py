"""Choosing tiles of a large image, in which a distant flame is still visible after resizing."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Box = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels."""


@dataclass(frozen=True, kw_only=True)
class Tiling:
    """Which tiles of an image are examined. A bundle holds these settings."""

    min_photograph_side: int = 448
    """A photograph is tiled if its shorter side has this many pixels. Video frames always are."""
    scales: tuple[int, ...] = (2, 4)
    """Each divides the shorter side to give a size of square tile. Tiles overlap by half."""
    tiles_per_scale: int = 2
    search_side: int = 640
    """Flame colour is sought in a copy that is shrunk towards this shorter side."""
    min_red: int = 170
    min_red_over_blue: int = 60
    """Beyond these two levels, from 0 to 255, a pixel has the colour of a wood or oil flame."""
    min_flame_share: float = 0.002

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return replace(cls(**data), scales=tuple(data["scales"]))


def candidate_tiles(image: Image.Image, tiling: Tiling) -> list[Box]:
    """At each scale, the tiles with the most flame colour. Tiles with too little are skipped."""
    shrink = max(1, min(image.size) // tiling.search_side)
    colour = _flame_colour(np.asarray(image.reduce(shrink), dtype=np.float32), tiling)
    boxes = []
    for scale in tiling.scales:
        side = max(min(colour.shape) // scale, 2)
        rows, columns = (
            np.linspace(0, max(size - side, 0), max(round(2 * size / side) - 1, 1))
            .astype(int)
            .tolist()
            for size in colour.shape
        )
        # A Hann window favours tiles with the flame in the middle, not cut by an edge.
        window = np.outer(*[np.hanning(side + 2)[1:-1]] * 2)
        scored = []
        for top in rows:
            for left in columns:
                tile = colour[top : top + side, left : left + side]
                if tile.shape == window.shape and (tile > 0).mean() >= tiling.min_flame_share:
                    scored.append(((tile * window).sum(), left, top))
        for _, left, top in sorted(scored, reverse=True)[: tiling.tiles_per_scale]:
            boxes.append(
                (left * shrink, top * shrink, (left + side) * shrink, (top + side) * shrink)
            )
    return boxes


def _flame_colour(rgb: NDArray[np.float32], tiling: Tiling) -> NDArray[np.float32]:
    """Above zero for the bright reds, oranges and yellows of a wood or oil flame."""
    red, green, blue = np.moveaxis(rgb, -1, 0)
    colour = (
        np.clip(red - tiling.min_red, 0, None)
        * np.clip(red - blue - tiling.min_red_over_blue, 0, None)
        * (red >= green)
    )
    return np.asarray(colour, dtype=np.float32)
