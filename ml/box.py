"""A rectangle that a person has drawn on a camera's picture: a region, a zone or a mask."""

import math
from dataclasses import dataclass

from ml.errors import InputError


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
                "Give a region, zone or mask as LEFT TOP RIGHT BOTTOM, in fractions of the picture "
                "from 0 to 1. LEFT must be less than RIGHT, and TOP less than BOTTOM."
            )

    def pixels(self, width: int, height: int) -> tuple[slice, slice]:
        """The rows and the columns that it touches, in a picture of this size."""
        return (
            slice(int(self.top * height), math.ceil(self.bottom * height)),
            slice(int(self.left * width), math.ceil(self.right * width)),
        )
