"""What an annotation file says, whatever its format."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from ml.readers.boxes import Edges

MAX_NAME_LENGTH = 300

Size = tuple[float, float]


class Shape(NamedTuple):
    label: str
    edges: Edges | None = None
    """In fractions of the image, or in pixels if its size is not given."""


@dataclass(frozen=True, slots=True)
class AnnotatedImage:
    origin: str
    """The name of the annotation file."""
    file: str
    """The image, as that file names it."""
    shapes: list[Shape]
    size: Size | None = None


class Segment(NamedTuple):
    file: str
    start_s: float
    end_s: float
    state: str


def number(value: Any) -> float:
    if not math.isfinite(found := float(value)):
        raise ValueError(value)
    return found


def name(value: Any) -> str:
    """A long name would be repeated in every row that refers to it."""
    if not isinstance(value, str | int) or len(text := str(value)) > MAX_NAME_LENGTH:
        raise ValueError(type(value))
    return text.strip()


def size_of(width: Any, height: Any) -> Size | None:
    """Some tools write a size of 0."""
    size = number(width or 0), number(height or 0)
    return size if min(size) > 0 else None


def pixel_shape(label: Any, edges: Edges | None, size: Size | None) -> Shape:
    return Shape(name(label), edges.as_fractions_of(*size) if edges and size else edges)
