"""The region of interest and the masks that are applied to a camera's picture."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ml.errors import InputError

FRAME_SIDE = 128
"""The width and height of the auto-encoder's input, in pixels."""
SMALLEST_REGION = 0.1


@dataclass(frozen=True)
class Box:
    """A rectangle, in shares of the picture's width and height, from its top left corner."""

    left: float = 0.0
    top: float = 0.0
    right: float = 1.0
    bottom: float = 1.0

    def __post_init__(self) -> None:
        if not (0 <= self.left < self.right <= 1 and 0 <= self.top < self.bottom <= 1):
            raise InputError(
                "Give a region or mask as LEFT TOP RIGHT BOTTOM, in fractions of the picture "
                "from 0 to 1. LEFT must be less than RIGHT, and TOP less than BOTTOM."
            )


@dataclass(frozen=True)
class View:
    """A region of interest, and masks over whatever in it is not flame, such as a clock."""

    region: Box = Box()
    masks: tuple[Box, ...] = ()

    def __post_init__(self) -> None:
        region = self.region
        if min(region.right - region.left, region.bottom - region.top) < SMALLEST_REGION:
            raise InputError("The region must span at least a tenth of the picture each way.")
        if self.visible.mean() < SMALLEST_REGION:
            raise InputError("The masks hide nearly all of the region. Make them smaller.")

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        masks = tuple(Box(**mask) for mask in data.get("masks", ()))
        return cls(Box(**data.get("region", {})), masks)

    @property
    def is_cropped(self) -> bool:
        return self.region != Box()

    @cached_property
    def scaled_size(self) -> tuple[int, int]:
        """The (width, height) to resize a frame to, so that its region is SIDE pixels square."""
        region = self.region
        return (
            round(FRAME_SIDE / (region.right - region.left)),
            round(FRAME_SIDE / (region.bottom - region.top)),
        )

    @cached_property
    def visible(self) -> NDArray[np.bool_]:
        """(SIDE, SIDE): false under a mask."""
        width, height = self.scaled_size
        whole = np.ones((height, width), dtype=bool)
        for mask in self.masks:
            rows = slice(int(mask.top * height), int(np.ceil(mask.bottom * height)))
            whole[rows, int(mask.left * width) : int(np.ceil(mask.right * width))] = False
        return self._crop(whole)

    def apply(self, picture: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """Crop a picture of `scaled_size` to (SIDE, SIDE, 3), and black out the masks."""
        region = self._crop(picture)
        return region * self.visible[..., None] if self.masks else np.ascontiguousarray(region)

    def _crop(self, whole: NDArray[Any]) -> NDArray[Any]:
        width, height = self.scaled_size
        left = min(round(self.region.left * width), width - FRAME_SIDE)
        top = min(round(self.region.top * height), height - FRAME_SIDE)
        return whole[top : top + FRAME_SIDE, left : left + FRAME_SIDE]
