"""Suggesting a region of interest: the rectangle around what moves with this burner."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ml.box import Box
from ml.burner.array_types import Floats
from ml.burner.features.seconds import FLICKER_SIDE, Seconds, thumbnails
from ml.burner.view import SMALLEST_REGION

Cells = NDArray[np.bool_]

LEAST_FLICKER = 1.5
"""In grey levels above the sensor's noise."""
FLAME_SHARE = 0.17
"""A cell belongs to a flame if it has this share of the strongest flicker."""
REACH_QUANTILE = 0.9
"""A cell counts if the flame reaches it in a tenth of the seconds."""
LEAST_RATES, LEAST_TURNDOWN, LEAST_CORRELATION = 10, 0.2, 0.5
"""A log is useful with this many values, this range, and cells that follow it this closely."""
FOLLOWING_SHARE, UNRELATED_SHARE = 0.5, 0.25
"""Shares of the highest correlation: above one is this flame, and below the other a neighbour."""
OFF_QUANTILE, OFF_SHARE = 0.03, 0.25
"""The log shows the burner off if this quantile is under this share of the highest rate."""
CORE_SHARE = 0.8
"""A flame's core has this share of its highest brightness."""
MOST_LOST = 0.1
"""The share of this flame's flicker that a cut may lose to leave a neighbour out."""
MARGIN_CELLS = 2
"""Room for a knock on each side: 6% of the picture."""
LEAST_CELLS = math.ceil(SMALLEST_REGION * FLICKER_SIDE)


def suggest_region(seconds: Seconds, coal_rate: Floats | None = None) -> Box | None:
    """The region of this burner's flame, or None if nothing flickers.

    `seconds` are whole-picture records from across a campaign. `coal_rate` has a value for each,
    which is NaN where it is not known.
    """
    pictured = seconds["frames"] > 0
    if not pictured.any():
        return None
    flicker = seconds["deviation"][pictured].mean(axis=3, dtype=np.float64)
    strength = _flicker_above_noise(flicker)
    if strength.max() < LEAST_FLICKER:
        return None
    flames = strength >= FLAME_SHARE * strength.max()
    if coal_rate is not None:
        brightness = thumbnails(seconds, FLICKER_SIDE)[pictured].mean(axis=3, dtype=np.float64)
        following = _following(brightness, flicker, coal_rate[pictured]) * flames
        if following.max() >= LEAST_CORRELATION:
            share = following / following.max()
            own = _main_patch(share >= FOLLOWING_SHARE, strength * share**4)
            if np.nanquantile(coal_rate[pictured], OFF_QUANTILE) > OFF_SHARE * np.nanmax(coal_rate):
                # A flame that lifts can brighten its own tip, so a turndown finds only its root.
                own = _whole_flame(own, flames, brightness)
            others = flames & ~ndimage.binary_fill_holes(own) & (share < UNRELATED_SHARE)
            return _box_around(strength * own, strength * others)
    own = _main_patch(flames, strength)
    return _box_around(strength * own, strength * (flames & ~own))


def _flicker_above_noise(flicker: Floats) -> Floats:
    reach = np.quantile(flicker, REACH_QUANTILE, axis=0)
    # The median removes what is too thin for a flame, such as a clock's changing digits.
    reach = ndimage.median_filter(reach, size=3, mode="constant")
    noise = np.quantile(reach, 0.25)
    return np.asarray(np.maximum(reach - noise, 0))


def _following(brightness: Floats, flicker: Floats, coal_rate: Floats) -> Floats:
    """How closely each cell's brightness or flicker rises with the coal rate, up to 1.

    Automatic exposure brightens a neighbour as this flame dims, so only a rise counts.
    """
    known = np.isfinite(coal_rate)
    rates = coal_rate[known]
    if len(rates) < LEAST_RATES or np.ptp(rates) <= LEAST_TURNDOWN * np.abs(rates).max():
        return np.zeros(flicker.shape[1:])
    return np.asarray(
        np.maximum(_correlation(brightness[known], rates), _correlation(flicker[known], rates))
    )


def _correlation(cells: Floats, rates: Floats) -> Floats:
    cells, rates = cells - cells.mean(axis=0), rates - rates.mean()
    scale = np.linalg.norm(cells, axis=0) * np.linalg.norm(rates)
    return np.asarray(np.tensordot(rates, cells, axes=1) / np.maximum(scale, 1e-9))


def _main_patch(cells: Cells, weight: Floats) -> Cells:
    """The connected patch of `cells` with the most weight."""
    patches, _ = ndimage.label(cells)
    totals = np.bincount(patches[cells], weights=weight[cells])
    return np.asarray(patches == totals.argmax())


def _whole_flame(root: Cells, flames: Cells, brightness: Floats) -> Cells:
    """`root`, and the cells of its patch whose nearest bright core is one that it touches."""
    reach = np.quantile(brightness, REACH_QUANTILE, axis=0) * flames
    cores, _ = ndimage.label(reach >= CORE_SHARE * reach[root].max())
    _, nearest = ndimage.distance_transform_edt(cores == 0, return_indices=True)
    own = np.isin(cores[tuple(nearest)], cores[root])
    return _main_patch(root | (own & flames), root.astype(np.float64))


def _box_around(own: Floats, neighbour: Floats) -> Box:
    """Both are the strength of flicker in each cell, and 0 outside their flame."""
    (top, bottom), (left, right) = (_span(own.sum(axis=axis) > 0) for axis in (1, 0))
    # First the way that gains most, since that may leave nothing to cut the other way.
    for _ in range(2):
        inside = own[top:bottom, left:right], neighbour[top:bottom, left:right]
        down, across = (_cut(*(each.sum(axis=axis) for each in inside)) for axis in (1, 0))
        if down.gain >= across.gain:
            top, bottom = top + down.start, top + down.end
        else:
            left, right = left + across.start, left + across.end
    return Box(*(edge / FLICKER_SIDE for edge in (left, top, right, bottom)))


def _span(occupied: Cells) -> tuple[int, int]:
    """From the first occupied cell to just past the last, with the margin."""
    first, last = np.flatnonzero(occupied)[[0, -1]].tolist()
    start = min(max(first - MARGIN_CELLS, 0), FLICKER_SIDE - LEAST_CELLS)
    return start, max(min(last + 1 + MARGIN_CELLS, FLICKER_SIDE), LEAST_CELLS)


class _Cut(NamedTuple):
    gain: float
    start: int
    end: int


def _cut(own: Floats, neighbour: Floats) -> _Cut:
    """The range of rows or columns that sheds the most of the neighbour for the least loss."""
    best = _Cut(0.0, 0, len(own))
    for start in range(len(own)):
        for end in range(len(own), start + LEAST_CELLS - 1, -1):
            lost, shed = (each[:start].sum() + each[end:].sum() for each in (own, neighbour))
            if lost <= MOST_LOST * own.sum() and shed - lost > best.gain:
                best = _Cut(shed - lost, start, end)
    return best
