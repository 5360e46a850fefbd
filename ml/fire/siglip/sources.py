"""An image as SigLIP's cascade reads it: from a file or a camera, whole or as a tile."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image

from ml.feature_cache import cache_key
from ml.fire.data.examples import Example
from ml.fire.data.transforms import Squares, square
from ml.fire.inference.zones import WatchedArea
from ml.fire.networks.siglip import SIDE
from ml.fire.siglip.features import PREPROCESSING
from ml.readers.boxes import Edges

TILED_SIDE = 5 * SIDE
"""Tiles are cut from a copy with at least this many pixels each way, if the image has them."""


@dataclass
class ImageSource:
    key: str
    read: Callable[[int], Image.Image]
    """Decodes the image. It may shrink it, as long as both sides keep this many pixels."""
    size: Callable[[], tuple[int, int]]
    is_frame: bool
    _square: NDArray[np.uint8] | None = field(default=None, init=False)

    @classmethod
    def of_example(cls, example: Example) -> Self:
        return cls(example.key, example.read, example.size, is_frame=bool(example.footage))

    @classmethod
    def in_memory(cls, image: Image.Image, key: str = "", *, is_frame: bool) -> Self:
        return cls(key, lambda _: image, lambda: image.size, is_frame)

    def square(self) -> NDArray[np.uint8]:
        if self._square is None:
            self._square = square(self.read(2 * SIDE), PREPROCESSING)
        return self._square

    def within(self, area: WatchedArea) -> Self:
        """What a camera's zones and masks leave of it."""

        def read(_: int) -> Image.Image:
            return Image.fromarray(area.apply(np.asarray(self.read(max(self.size())))))

        return replace(self, key=cache_key(self.key, area), read=read)

    def tiles(self, image: Image.Image, places: Sequence[Edges]) -> list[Self]:
        """Parts of `image`, which is this source as read at TILED_SIDE."""
        scale = image.size * 2
        boxes = np.rint(np.multiply(np.reshape(places, (-1, 4)), scale)).astype(int).tolist()
        return [
            self.in_memory(image.crop(tuple(box)), f"{self.key}{box}", is_frame=False)
            for box in boxes
        ]


def read_squares(sources: Sequence[ImageSource]) -> Squares:
    with ThreadPoolExecutor(torch.get_num_threads()) as threads:
        return np.stack(list(threads.map(ImageSource.square, sources)))
