"""Scaling pixels of more than 8 bits, whose files seldom say which values are black and white."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[Any]
"""(height, width, channels), of any numeric type."""

SENSOR_BITS = (8, 10, 12, 14, 16)
NO_DATA = (-9999, -32767, -32768)
"""Maps and thermal mosaics fill their borders with these, or with the lowest float."""
BAND_VALUES = 2**20
"""Values that are converted at a time, so that a large image is never copied whole."""


@dataclass(frozen=True)
class Scale:
    """The values that are shown as black and as white."""

    black: float
    white: float

    def to_8_bits(self, pixels: Pixels) -> NDArray[np.uint8]:
        """A value that is not a number becomes black."""
        levels = np.empty(pixels.shape, np.uint8)
        gain = 256 / (self.white - self.black)
        for rows in _bands(pixels):
            band = pixels[rows].astype(np.float64).clip(self.black, self.white)
            levels[rows] = np.fmax((band - self.black) * gain, 0).clip(max=255)
        return levels


SIXTEEN_BITS = Scale(0, 2**16)


def shared_scale(pictures: Iterable[Pixels], *, depth_is_known: bool = False) -> Scale:
    """One scale for all the pictures, so that a dark one stays darker than the others.

    Values that fill a sensor's range, such as 0 to 4095, keep that range. Others, such as a thermal
    camera's, are stretched. If `depth_is_known`, the sensor's range is that of 16 bits.
    """
    low, high, whole = np.inf, -np.inf, True
    for pixels in pictures:
        its_low, its_high = _value_range(pixels)
        low, high = min(low, its_low), max(high, its_high)
        whole &= pixels.dtype.kind != "f"
    if low > high:
        return SIXTEEN_BITS
    whites = [2**16] if depth_is_known else [2**bits for bits in SENSOR_BITS] if whole else [1, 256]
    white = next((each for each in whites if high < each or high == each == 1), None)
    if white and low >= 0:
        from_black = low <= white / 8
        if white == 2**16:
            as_it_is = from_black or high - low >= white / 2
        else:
            # Stretching fewer than 256 counts would turn a dark picture's noise into a bright one.
            as_it_is = (from_black and high >= white / 2) or (whole and white == 256)
        if as_it_is or low == high:
            return Scale(0, white)
    return Scale(low, high) if low < high else Scale(low - abs(low), low + abs(low))


def _value_range(pixels: Pixels) -> tuple[float, float]:
    """The lowest and highest value, leaving out dead and hot pixels, and missing values.

    Percentiles alone would also leave out a small flame, so any patch of 3 x 3 pixels counts too.
    """
    sample = pixels.flat[:: pixels.size // BAND_VALUES | 1]
    sample = sample[_is_measured(sample)]
    low, high = np.inf, -np.inf
    if sample.size:
        low, high = map(float, np.percentile(sample, [1, 99], method="nearest"))
    for rows in _bands(pixels):
        band = pixels[rows.start : rows.stop + 2]
        brightest, darkest = _over_patches(np.maximum, band), _over_patches(np.minimum, band)
        low = min(low, _extremes(brightest, _is_measured(brightest))[0])
        high = max(high, _extremes(darkest, _is_measured(darkest))[1])
    # A flame's peak is a little above the patch around it, and a faulty pixel is far above.
    margin = (high - low) / 4
    least, most = np.float64(low - margin), np.float64(high + margin)
    for rows in _bands(pixels):
        band = pixels[rows]
        its_low, its_high = _extremes(band, (band >= least) & (band <= most))
        low, high = min(low, its_low), max(high, its_high)
    return low, high


def _is_measured(pixels: Pixels) -> NDArray[np.bool]:
    if pixels.dtype.kind == "u":
        return np.ones(pixels.shape, bool)
    return (np.abs(pixels) < np.float64(1e30)) & ~np.isin(pixels, NO_DATA)


def _over_patches(extreme: np.ufunc, pixels: Pixels) -> Pixels:
    rows = extreme(extreme(pixels[:-2], pixels[1:-1]), pixels[2:])
    return np.asarray(extreme(extreme(rows[:, :-2], rows[:, 1:-1]), rows[:, 2:]))


def _extremes(pixels: Pixels, counted: NDArray[np.bool]) -> tuple[float, float]:
    values = pixels[counted]
    return (float(values.min()), float(values.max())) if values.size else (np.inf, -np.inf)


def _bands(pixels: Pixels) -> Iterator[slice]:
    height = max(BAND_VALUES // pixels[0].size, 1)
    return (slice(top, top + height) for top in range(0, len(pixels), height))
