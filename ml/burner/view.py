"""The region of interest and the masks that are applied to a camera's picture."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ml.box import Box
from ml.errors import InputError

FRAME_SIDE = 128
"""The width and height of the auto-encoder's input, in pixels."""
SMALLEST_REGION = 0.1


@dataclass(frozen=True)
class View:
    """A region of interest, and masks over whatever in it is not flame, such as a clock."""

    region: Box = field(default_factory=Box)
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
            whole[mask.pixels(width, height)] = False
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
