"""Boxes as tables write them, and as fractions of the upright picture."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from PIL import ExifTags, Image

from ml.errors import InputError
from ml.readers.images import image_size

EDGES = ("left", "top", "right", "bottom")
MAX_FRACTION = 1.5
"""A box whose numbers are all below this is in fractions, and any other box is in pixels."""
_PARTS = {
    "left": r"xmin|minx|x1|left|xtl",
    "top": r"ymin|miny|y1|top|ytl",
    "right": r"xmax|maxx|x2|right|xbr",
    "bottom": r"ymax|maxy|y2|bottom|ybr",
    "x": r"x",
    "y": r"y",
    "centre_x": r"xc|cx|xcent(er|re)|cent(er|re)x",
    "centre_y": r"yc|cy|ycent(er|re)|cent(er|re)y",
    "width": r"w|width",
    "height": r"h|height",
    "image_width": r"(image|img)(w|width)",
    "image_height": r"(image|img)(h|height)",
}
_ORIGINS = (("left", "top"), ("centre_x", "centre_y"), ("x", "y"))


class Edges(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def from_corner(cls, x: float, y: float, width: float, height: float) -> "Edges":
        return cls(x, y, x + width, y + height)

    @classmethod
    def from_centre(cls, x: float, y: float, width: float, height: float) -> "Edges":
        return cls.from_corner(x - width / 2, y - height / 2, width, height)

    @classmethod
    def around(cls, xs: Sequence[float], ys: Sequence[float]) -> "Edges":
        return cls(min(xs), min(ys), max(xs), max(ys))

    @property
    def has_area(self) -> bool:
        return self.left != self.right and self.top != self.bottom

    def as_fractions_of(self, width: float, height: float) -> "Edges":
        """Cut off at the picture's border."""
        xs = [min(max(x / width, 0), 1) for x in (self.left, self.right)]
        ys = [min(max(y / height, 0), 1) for y in (self.top, self.bottom)]
        return Edges.around(xs, ys)

    def turned(self, orientation: int) -> "Edges":
        """Fractions of a stored picture, after the quarter turn of EXIF orientation 5 to 8."""
        xs, ys = [self.top, self.bottom], [self.left, self.right]
        return Edges.around(
            [1 - x for x in xs] if orientation in (6, 7) else xs,
            [1 - y for y in ys] if orientation in (7, 8) else ys,
        )


@dataclass(frozen=True, slots=True)
class WrittenBox:
    edges: Edges
    image_size: tuple[float, float] | None = None
    """The (width, height) that the labelling tool saw, if it says."""

    def upright(self, image: Callable[[], Path]) -> Edges:
        """`image` gives the picture's file, which is fetched only if its size is needed."""
        in_pixels = max(self.edges) > MAX_FRACTION
        if not (in_pixels or self.image_size):
            return self.edges.as_fractions_of(1, 1)
        (width, height), orientation = _size_and_orientation(image())
        sideways = orientation in (5, 6, 7, 8)
        seen = self.image_size or ((height, width) if sideways else (width, height))
        edges = self.edges.as_fractions_of(*(seen if in_pixels else (1, 1)))
        # Some tools ignore EXIF rotation. The size that they wrote down gives them away.
        ignored = sideways and (seen[0] - seen[1]) * (width - height) > 0
        return edges.turned(orientation) if ignored else edges


def _size_and_orientation(path: Path) -> tuple[tuple[int, int], int]:
    """The size of a TIFF or a HEIC image is upright already."""
    with suppress(OSError), Image.open(path, formats=("JPEG", "WEBP", "AVIF", "PNG")) as image:
        # Pillow would decode all of a PNG in search of EXIF data.
        if image.format != "PNG" or "exif" in image.info:
            return image.size, image.getexif().get(ExifTags.Base.Orientation, 1)
    return image_size(path), 1


def box_columns(headings: Mapping[int, str]) -> dict[str, int]:
    """The column of each part of a box, or nothing if the headings do not make a whole box."""
    found: dict[str, int] = {}
    for at, heading in headings.items():
        name = re.sub(r"[\W_]|^b?box", "", heading.lower())
        for part, form in _PARTS.items():
            if re.fullmatch(form, name):
                found.setdefault(part, at)
    if found.keys() >= set(EDGES):
        # Beside four edges, a width and a height are those of the image.
        sides = {"width": "image_width", "height": "image_height"}
        return {sides.get(part, part): at for part, at in found.items()}
    origin = any(found.keys() >= set(pair) for pair in _ORIGINS)
    return found if origin and found.keys() >= {"width", "height"} else {}


def read_box(cells: Mapping[str, str]) -> WrittenBox | None:
    """The box in a row's `box_columns`, or None if their cells are empty."""
    parts = {part: _coordinate(cell) for part, cell in cells.items() if cell}
    size = parts.pop("image_width", 0), parts.pop("image_height", 0)
    if not parts:
        return None
    try:
        return WrittenBox(_edges(parts), size if min(size) > 0 else None)
    except KeyError as error:
        raise InputError("its box lacks a number. Fill in all four.") from error


def _edges(parts: Mapping[str, float]) -> Edges:
    if "width" not in parts:
        return Edges(*(parts[edge] for edge in EDGES))
    x, y = next((pair for pair in _ORIGINS if pair[0] in parts), _ORIGINS[0])
    numbers = parts[x], parts[y], parts["width"], parts["height"]
    # A bare x and y are the corner in pixels, as in COCO, but the centre in fractions, as in YOLO.
    centred = x == "centre_x" or (x == "x" and max(numbers) <= MAX_FRACTION)
    return Edges.from_centre(*numbers) if centred else Edges.from_corner(*numbers)


def _coordinate(cell: str) -> float:
    with suppress(ValueError):
        if math.isfinite(number := float(cell.replace(",", "."))):
            return number
    raise InputError(f'"{cell}" in its box is not a number. Correct it.')
