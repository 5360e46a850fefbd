"""How an image is prepared for the networks. A bundle holds these settings."""

from dataclasses import dataclass, replace
from typing import Any, Self


@dataclass(frozen=True, kw_only=True)
class Preprocessing:
    side: int = 224
    """Each image is resized to a square of this many pixels."""
    resampling: str = "bilinear"
    mean: tuple[float, ...] = (0.485, 0.456, 0.406)
    deviation: tuple[float, ...] = (0.229, 0.224, 0.225)
    """ImageNet's mean and standard deviation, for red, green and blue from 0 to 1."""

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        read = cls(**data)
        return replace(read, mean=tuple(read.mean), deviation=tuple(read.deviation))
