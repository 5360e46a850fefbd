"""Whether the camera has moved, judged by dark, fixed scenery such as the edge of its port."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from ml.burner.camera.overlays import cells_clear_of
from ml.burner.camera.pictures import Picture, brightest_channel, quantile, shrink
from ml.burner.camera.thresholds import ViewThresholds
from ml.burner.features.seconds import FLICKER_SIDE, Seconds

SIDE = 2 * FLICKER_SIDE
WALL_QUANTILE = 0.3
UPPER_QUANTILE, BLACKED_OUT = 0.6, 0.1
"""After a hard knock much of the wall is black, so its brightness is read at a higher quantile."""
LEAST_WALL = 1 / 3
"""With less of the picture lit than this, what shows is a flame on a black ground."""
BLACK_OFFSET = 0.15
"""Added to brightness, as a share of the wall's, so that noise in the dark has no contrast."""
FAINT_GRADIENT, STEEP_GRADIENT = 0.1, 0.5
DARKENED = 1.2
"""A fall in the silhouette, whose range is about 2, that changing light does not explain."""
ASPECT = 1.6
"""The usual width over height of a camera's picture, before it is made square."""


def _movement(right: float = 0, down: float = 0, degrees: float = 0, zoom: float = 1) -> Picture:
    """An affine map (2, 3). Shifts are shares of the picture."""
    cos, sin = zoom * np.cos(np.deg2rad(degrees)), zoom * np.sin(np.deg2rad(degrees))
    linear = np.array([[cos, sin / ASPECT], [-sin * ASPECT, cos]])
    centre = np.full(2, (SIDE - 1) / 2)
    shift = centre - linear @ centre + np.array([right, down]) * SIDE
    return np.column_stack([linear, shift]).astype(np.float32)


def _shifts(distance: float) -> list[Picture]:
    turns = np.arange(8) * np.pi / 4
    return [_movement(distance * np.cos(turn), distance * np.sin(turn)) for turn in turns]


# A soft edge seems to move in or out as the light changes, which looks like a slight zoom.
TOLERATED = [_movement(), *_shifts(0.015), *(_movement(zoom=z) for z in (0.97, 1.03))]
MOVEMENTS = [
    *(shift for distance in (0.05, 0.09, 0.15) for shift in _shifts(distance)),
    *(_movement(degrees=degrees) for degrees in (-15, -8, 8, 15)),
    *(_movement(zoom=zoom) for zoom in (0.8, 0.9, 1.1, 1.2)),
]
GAMMAS = (0.6, 1.6)
VIGNETTED_CORNERS = (0.55, 0.25)
"""The share of the light that reaches the corners."""
LEAST_OVERLAP = 0.3
LEAST_MISFIT = 0.02
"""Added to every misfit, so that two nearly perfect fits count as equal."""


@dataclass(frozen=True)
class SceneryMatch:
    correlation: float
    """Of the gradients with the reference's, with the camera where it was."""
    misfit_ratio: float
    """One minus the correlation after the best movement, over the same without it."""
    contrast: float
    """The strength of the reference's edges in this picture, as a share of what it was."""
    visible: float
    """The share of the reference's edges that no flicker hides."""
    covered: float
    """The share of the picture taken up by the edges of new dark areas."""


@dataclass(frozen=True, eq=False)
class _Templates:
    gradients: Picture
    """(templates, 2, cells)"""
    squares: Picture
    """(templates, cells): the gradients' squared magnitudes."""
    overlaps: Picture
    """(templates, cells): 1 where the template shows a still part of the reference."""

    @classmethod
    def of(cls, silhouettes: list[Picture], overlaps: list[NDArray[np.bool_]]) -> Self:
        cells = np.array(overlaps, np.float32).reshape(len(overlaps), -1)
        gradients = np.array([_gradients(each).reshape(2, -1) for each in silhouettes])
        gradients *= cells[:, None]
        return cls(gradients, (gradients**2).sum(axis=1), cells)


@dataclass(frozen=True, eq=False)
class Scenery:
    silhouette: Picture
    """(SIDE, SIDE): log brightness, cut off at the wall's so that flames do not show."""
    wall: NDArray[np.bool_]
    """(SIDE, SIDE): the lit part of the picture, where the wall's brightness is read."""
    still: NDArray[np.bool_]
    """(FLICKER_SIDE, FLICKER_SIDE): the cells with no flicker and no overlay."""

    @classmethod
    def fit(cls, seconds: Seconds, overlays: NDArray[np.bool_], limits: ViewThresholds) -> Self:
        greys = [_despeckled(second) for second in seconds]
        typical = np.median(greys, axis=0)
        wall = typical >= max(limits.darkest_wall, 0.1 * quantile(typical, 0.9))
        silhouettes, still = [], []
        for second, grey in zip(seconds, greys, strict=True):
            if (level := quantile(grey[wall], WALL_QUANTILE)) >= limits.darkest_wall:
                silhouettes.append(_silhouette(grey, level))
                still.append(_still_cells(second, grey, level, limits))
        nothing = np.zeros((FLICKER_SIDE, FLICKER_SIDE), bool)
        if not silhouettes or wall.mean() < LEAST_WALL:
            return cls(np.zeros((SIDE, SIDE), np.float32), wall, nothing)
        silhouette = np.median(silhouettes, axis=0)
        clear = cells_clear_of(overlays, side=FLICKER_SIDE, margin_px=4)
        usable = clear & (np.mean(still, axis=0) > 0.5)
        squares = (_gradients(silhouette) ** 2).sum(axis=0)
        # Where many edges flicker they are the flame's outline, and so are the rest.
        is_fixed = squares[usable].sum() >= 0.7 * squares[clear].sum()
        return cls(silhouette, wall, usable if is_fixed else nothing)

    @cached_property
    def strength(self) -> float:
        """The sum of the squared gradients of the fixed scenery."""
        return float(self._unmoved.squares[0].sum())

    def match(self, second: np.void, limits: ViewThresholds) -> SceneryMatch | None:
        """Compare a second with the reference. None if it is too dark to show the scenery."""
        grey = _despeckled(second)
        level, upper = (quantile(grey[self.wall], each) for each in (WALL_QUANTILE, UPPER_QUANTILE))
        if self.strength >= limits.min_scenery and level < BLACKED_OUT * upper:
            level = upper
        if level < limits.darkest_wall:
            return None
        silhouette = _silhouette(grey, level)
        still = self.still & _still_cells(second, grey, level, limits)
        gradients = (_gradients(silhouette) * still).reshape(2, -1)
        squares = (gradients * gradients).sum(axis=0)
        unmoved, moved = self._unmoved, self._moved
        products = (unmoved.gradients * gradients).sum(axis=1)
        energies = unmoved.squares * still.ravel()
        energy = energies[0].sum()
        # A movement is compared with no movement on the cells that both can account for.
        seen = moved.overlaps @ squares
        moved_energies = moved.squares @ still.ravel().astype(np.float32)
        after = _cosine(
            moved.gradients.reshape(len(seen), -1) @ gradients.ravel(), moved_energies, seen
        )
        shared = energies @ moved.overlaps.T
        before = _cosine(products @ moved.overlaps.T, shared, seen).max(axis=0)
        plausible = (after > limits.min_correlation) & (
            np.maximum(shared[0], moved_energies) > LEAST_OVERLAP * energy
        )
        misfits = (1 - after + LEAST_MISFIT) / (1 - before + LEAST_MISFIT)
        darkened = (self._dimmest - silhouette > DARKENED).astype(np.float32)
        new_edges = (shrink(darkened, FLICKER_SIDE).ravel() > 0) & (squares > STEEP_GRADIENT**2)
        return SceneryMatch(
            correlation=float(_cosine(products.sum(1), energies.sum(1), squares.sum()).max()),
            misfit_ratio=float(misfits.min(initial=np.inf, where=plausible)),
            contrast=float(products[0].sum() / (energy + 1e-9)),
            visible=float(energy / (self.strength + 1e-9)),
            covered=float(new_edges.mean()),
        )

    @cached_property
    def _unmoved(self) -> _Templates:
        """The reference as it is, and after changes that are no fault."""
        silhouettes = [_warp(self.silhouette, each, cv2.BORDER_REPLICATE) for each in TOLERATED]
        silhouettes += [self._vignetted(corner) for corner in VIGNETTED_CORNERS]
        silhouettes += [_silhouette(self._grey**gamma, 1) for gamma in GAMMAS]
        return _Templates.of(silhouettes, [self.still] * len(silhouettes))

    @cached_property
    def _moved(self) -> _Templates:
        still = self.still.astype(np.float32).repeat(2, axis=0).repeat(2, axis=1)
        overlaps = (_warp(still, each, cv2.BORDER_CONSTANT) for each in MOVEMENTS)
        return _Templates.of(
            [_warp(self.silhouette, each, cv2.BORDER_REPLICATE) for each in MOVEMENTS],
            [shrink(overlap, FLICKER_SIDE) > 0.5 for overlap in overlaps],
        )

    @cached_property
    def _dimmest(self) -> Picture:
        return np.minimum(self.silhouette, self._vignetted(min(VIGNETTED_CORNERS)))

    @property
    def _grey(self) -> Picture:
        """Brightness, as a share of the wall's."""
        return np.asarray(np.maximum(np.exp(self.silhouette) - BLACK_OFFSET, 0))

    def _vignetted(self, corner: float) -> Picture:
        down, across = (np.indices((SIDE, SIDE), np.float32) + 0.5) / SIDE * 2 - 1
        radius_squared = ((ASPECT * across) ** 2 + down**2) / (ASPECT**2 + 1)
        grey = self._grey * corner**radius_squared
        return _silhouette(grey, quantile(grey[self.wall], WALL_QUANTILE) or 1)


def _cosine(products: Picture, energies: Picture, other_energies: Picture) -> Picture:
    return np.asarray(products / np.sqrt(energies * other_energies + 1e-9))


def _despeckled(second: np.void) -> Picture:
    """Brightness without specks of soot, which differ from day to day."""
    return cv2.medianBlur(shrink(brightest_channel(second["mean"]), SIDE), 5).astype(np.float32)


def _silhouette(grey: Picture, level: float) -> Picture:
    return np.asarray(np.log(np.minimum(grey / level, 1) + BLACK_OFFSET))


def _still_cells(
    second: np.void, grey: Picture, level: float, limits: ViewThresholds
) -> NDArray[np.bool_]:
    """The cells whose flicker is little more than the sensor's noise, or that cannot show it."""
    flicker = brightest_channel(second["deviation"].astype(np.float32))
    brightness = shrink(grey, FLICKER_SIDE)
    noise = quantile(flicker[flicker > 0], 0.1)
    still = flicker - noise < limits.max_flicker * np.maximum(brightness, level / 2)
    return np.asarray(cv2.erode(still.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0)


def _gradients(silhouette: Picture) -> Picture:
    """(2, FLICKER_SIDE, FLICKER_SIDE). Faint ones are shrunk, as most are uneven furnace glow."""
    small = shrink(silhouette, FLICKER_SIDE)
    across, down = (
        cv2.Sobel(small, -1, dx, 1 - dx, scale=1 / 8, borderType=cv2.BORDER_REPLICATE)
        for dx in (1, 0)
    )
    magnitude = cv2.magnitude(across, down)
    return np.asarray(np.array([across, down]) * (magnitude / (magnitude + FAINT_GRADIENT)))


def _warp(picture: Picture, movement: Picture, border: int) -> Picture:
    warped = cv2.warpAffine(picture, movement, (SIDE, SIDE), borderMode=border)
    return np.asarray(warped, np.float32)
