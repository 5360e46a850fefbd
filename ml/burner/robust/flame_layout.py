"""Where a burner's steady flame lies in the picture, and what the furnace behind it looks like."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ml.burner.features.grey_maps import GreyMaps

BACKGROUND_QUANTILE = 0.25
"""At least this share of the picture is taken to show no flame."""
FLAME_SHARE = 0.4
"""A pixel is part of a flame from this share of the way from the background to the peak."""

Point = tuple[float, float]
"""An x and a y, where the picture spans -1 to 1."""


@dataclass(frozen=True)
class FlameLayout:
    mask: NDArray[np.float32]
    """(side, side): 1 on the flame and its glow, and 0 around any other bright patch."""
    background: NDArray[np.float32]
    """(2, side, side): an estimate of the maps with no flame."""
    root: Point
    tip: Point

    @classmethod
    def fit(cls, steady: GreyMaps, unsteady: GreyMaps) -> Self:
        """The flame is the patch that changes most in `unsteady`, or else that flickers most."""
        usual = steady.mean(axis=0)
        levels = np.quantile(usual, BACKGROUND_QUANTILE, axis=(1, 2), keepdims=True)
        # A median passes over a burnt-in clock.
        excess = ndimage.median_filter(usual - levels, (1, 3, 3))
        # A core that dazzles the camera has no flicker, and a flame's root may be dark.
        lit = (excess >= FLAME_SHARE * excess.max(axis=(1, 2), keepdims=True)).any(axis=0)
        patches, count = ndimage.label(lit)
        evidence = np.abs(usual - unsteady.mean(axis=0)).sum(axis=0) if len(unsteady) else excess[1]
        body = patches == 1 + ndimage.sum_labels(evidence, patches, range(1, count + 1)).argmax()
        nearest_patch = ndimage.distance_transform_edt(~lit, False, False, True)
        mask = ndimage.gaussian_filter(body[*nearest_patch].astype(np.float32), 1)
        overlay = (usual - levels - excess.clip(min=0)).clip(min=0) * ~ndimage.binary_dilation(body)
        return cls(mask, np.minimum(usual, levels) + overlay, *_ends(body, excess[0]))


def _ends(body: NDArray[np.bool_], brightness: NDArray[np.float32]) -> tuple[Point, Point]:
    """The two ends of the flame's long axis. A jet spreads, so the narrower end is its root."""
    weights = brightness[body].clip(min=0) + 1e-6
    points = (2 * np.argwhere(body)[:, ::-1] + 1) / len(body) - 1
    centre = np.average(points, axis=0, weights=weights)
    offsets = points - centre
    axes = np.linalg.eigh(offsets.T * weights @ offsets).eigenvectors
    across, along = (offsets @ axes).T
    half_pixel = 1 / len(body)
    ends = [centre + axes[:, 1] * at for at in (along.min() - half_pixel, along.max() + half_pixel)]
    widens = np.average(along * across**2, weights=weights) >= 0
    (root_x, root_y), (tip_x, tip_y) = ends if widens else reversed(ends)
    return (float(root_x), float(root_y)), (float(tip_x), float(tip_y))
