"""Zones and masks: the part of a fire camera's picture that its model is shown."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ml.box import Box
from ml.errors import InputError
from ml.fire.inference.decisions import Decision
from ml.fire.inference.detections import Detection

GREY = 128
MAX_BOXES = 50
"""The most zones, and the most masks, that one camera may have."""
MIN_SHARE_OF_PICTURE, MIN_SHARE_OF_ZONES = 0.02, 0.1
"""How much must stay visible."""
GRID_SIDE = 200
"""Areas are measured on a grid with this many cells each way."""


def boxes_from_json(data: Mapping[str, Any]) -> dict[str, tuple[Box, ...]]:
    """The `zones` and the `masks`, without checking how much they hide."""
    return {name: tuple(Box(**box) for box in data[name]) for name in ("zones", "masks")}


@dataclass(frozen=True)
class WatchedArea:
    """What lies in a zone and under no mask. With no zones, the whole picture is one zone."""

    zones: tuple[Box, ...] = ()
    masks: tuple[Box, ...] = ()

    def __post_init__(self) -> None:
        if max(len(self.zones), len(self.masks)) > MAX_BOXES:
            raise InputError(
                f"A camera can have at most {MAX_BOXES} zones and {MAX_BOXES} masks. "
                "Draw fewer and larger ones."
            )
        if self.masks and self._share < MIN_SHARE_OF_ZONES * WatchedArea(self.zones)._share:
            raise InputError(
                f"The masks hide nearly all of the {'zones' if self.zones else 'picture'}, so a "
                "fire would be missed. Make them smaller."
            )
        if self._share < MIN_SHARE_OF_PICTURE:
            raise InputError(
                f"Less than {MIN_SHARE_OF_PICTURE:.0%} of the picture would be watched, so a fire "
                "would be missed. Draw larger zones."
            )

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(**boxes_from_json(data))

    @property
    def is_whole(self) -> bool:
        return not (self.zones or self.masks)

    @property
    def hidden_share(self) -> float:
        return 1 - self._share

    def hides(self, box: Box) -> bool:
        """Whether no part of the box is watched."""
        return not self._grid[box.pixels(GRID_SIDE, GRID_SIDE)].any()

    def apply(self, picture: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """A (height, width, 3) picture, grey where it is hidden, and cropped around the zones."""
        if self.is_whole:
            return picture
        height, width = picture.shape[:2]
        crop = self._bounds.pixels(width, height)
        shown = picture[crop].copy()
        shown[~self._visible(width, height)[crop]] = GREY
        return shown

    def in_whole_picture(self, decision: Decision) -> Decision:
        """Map a decision on what `apply` gave back to the whole picture, without hidden boxes."""
        if self.is_whole:
            return decision
        boxes = tuple(filter(self._is_watched, map(self._uncropped, decision.boxes)))
        return replace(decision, boxes=boxes, heat=self._uncropped_heat(decision.heat))

    def _is_watched(self, detection: Detection) -> bool:
        return not (detection.edges.has_area and self.hides(Box(*detection.edges)))

    def _uncropped(self, detection: Detection) -> Detection:
        bounds = self._bounds
        left, right = np.interp(detection.edges[::2], (0, 1), (bounds.left, bounds.right)).tolist()
        top, bottom = np.interp(detection.edges[1::2], (0, 1), (bounds.top, bounds.bottom)).tolist()
        return replace(detection, left=left, top=top, right=right, bottom=bottom)

    def _uncropped_heat(self, heat: bytes) -> bytes:
        """A square heat map of the crop, as one of the whole picture with as many cells."""
        if not (heat and self.zones):
            return heat
        size = (math.isqrt(len(heat)),) * 2
        whole = np.zeros((GRID_SIDE, GRID_SIDE), np.uint8)
        crop = whole[self._bounds.pixels(GRID_SIDE, GRID_SIDE)]
        crop[:] = np.asarray(Image.frombytes("L", size, heat).resize(crop.shape[::-1]))
        return Image.fromarray(whole).resize(size, Image.Resampling.BOX).tobytes()

    @property
    def _bounds(self) -> Box:
        """The smallest rectangle that holds every zone."""
        zones = self.zones or (Box(),)
        return Box(
            min(zone.left for zone in zones),
            min(zone.top for zone in zones),
            max(zone.right for zone in zones),
            max(zone.bottom for zone in zones),
        )

    @cached_property
    def _grid(self) -> NDArray[np.bool_]:
        return self._visible(GRID_SIDE, GRID_SIDE)

    @property
    def _share(self) -> float:
        return 1.0 if self.is_whole else float(self._grid.mean())

    def _visible(self, width: int, height: int) -> NDArray[np.bool_]:
        visible = np.full((height, width), not self.zones)
        for zone in self.zones:
            visible[zone.pixels(width, height)] = True
        for mask in self.masks:
            visible[mask.pixels(width, height)] = False
        return visible
