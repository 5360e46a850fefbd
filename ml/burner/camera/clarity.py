"""The two signs of a dirty lens: a veil that lifts black, and the loss of fine detail."""

from dataclasses import astuple, dataclass
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from ml.burner.camera.overlays import cells_clear_of
from ml.burner.camera.pictures import Picture, darkest_channel, quantile, shrink
from ml.burner.features.seconds import Seconds

GRID = 16
MARGIN_PX = 4
SHARPEST_CELLS = 8
NOISE_FACTOR = 6
"""Fine detail counts where its energy is over this many times that of a plain cell."""
BLACK_QUANTILE, WALL_QUANTILE = 0.001, 0.3
NEARLY_BLACK = 4


@dataclass(frozen=True)
class Clarity:
    black: float
    """The grey level of the darkest part of the picture."""
    dark_channel: float
    """The weakest colour in the darkest tenth. A white veil lifts it even if nothing is black."""
    wall: float
    """The grey level of the background."""
    colour: float
    """How far the picture is from grey, in grey levels."""
    noise: float
    """The standard deviation over the second of the stillest pixels, in grey levels."""
    sharpness: float
    """Fine over coarse detail, less the grain, in the cells where that ratio is highest."""
    grain: float
    """The same ratio for the noise and compression artefacts, which hide any detail below it."""
    detail: float
    """The root mean square of the coarse detail."""

    @classmethod
    def of(cls, second: np.void, clear: NDArray[np.bool_], usual_detail: float = 0) -> Self:
        """Measure a second in the cells (GRID, GRID) that have no overlay."""
        picture, flicker = second["mean"], second["deviation"][..., 1].astype(np.float32)
        grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        step = len(grey) // GRID // 2
        # Pure black is passed over, because a mask stays black behind any veil.
        read = (grey[::2, ::2] > 0) & clear.repeat(step, axis=0).repeat(step, axis=1)
        greys, darkest = grey[::2, ::2][read], darkest_channel(picture)[::2, ::2][read]
        black, wall = quantile(greys, BLACK_QUANTILE), quantile(greys, WALL_QUANTILE)
        if black > 2 * NEARLY_BLACK and not grey.all():
            clear = clear & cells_clear_of(grey == 0, side=GRID, margin_px=MARGIN_PX)
        if not (greys.size and clear.any()):
            return cls(0, 0, 0, 0, 0, 0, 0, 0)
        # On a log scale above black, neither the exposure nor a veil changes the detail.
        levels = np.maximum(np.arange(256) - black, 0) + max(cv2.mean(grey)[0] - black, 0) / 2 + 6
        sharpness, grain, detail = _sharpness(
            cv2.LUT(grey, np.log(levels, dtype=np.float32)), clear, usual_detail
        )
        return cls(
            black=black,
            dark_channel=quantile(darkest[greys <= quantile(greys, 0.1)], 0.5),
            wall=wall,
            colour=float(greys.mean() - darkest.mean()),
            noise=quantile(flicker[flicker > 0], 0.1),
            sharpness=sharpness,
            grain=grain,
            detail=detail,
        )

    @classmethod
    def typical(cls, seconds: Seconds, clear: NDArray[np.bool_]) -> Self:
        measures = [astuple(cls.of(second, clear)) for second in seconds]
        return cls(*np.median(measures, axis=0).tolist())

    def veil(self, clean: Self, *, has_scenery: bool) -> float:
        """How many grey levels black lies above where it would through a clean lens."""
        exposure = self.wall / max(clean.wall, 4 * NEARLY_BLACK)
        lifts = [0.0]
        # Other dark things, such as the stream of unburnt coal, come and go with the flame.
        if has_scenery or clean.black <= NEARLY_BLACK:
            lifts.append(self.black - exposure * clean.black)
        if min(self.colour, clean.colour) > NEARLY_BLACK and clean.dark_channel < clean.wall / 4:
            lifts.append(self.dark_channel - exposure * clean.dark_channel)
        # Noise lifts black too, because a sensor gives no values below zero.
        return max(lifts) - max(self.noise - clean.noise, 0)


def _sharpness(
    log_grey: NDArray[Any], clear: NDArray[np.bool_], usual_detail: float
) -> tuple[float, float, float]:
    fine = _band_energy(log_grey, 0.8)[clear]
    coarse = _band_energy(shrink(log_grey, len(log_grey) // 2), 1.2)[clear]
    grain, detail = NOISE_FACTOR * quantile(fine, 0.3), float(coarse.mean())
    # Without this floor, a plain cell would look sharp by chance.
    floor = max(detail, usual_detail**2) + 1e-9
    ratios = np.sort(np.maximum(fine - grain, 0) / (coarse + floor))[-SHARPEST_CELLS:]
    return float(np.sqrt(ratios).mean()), (grain / floor) ** 0.5, detail**0.5


def _band_energy(picture: NDArray[Any], sigma_px: float) -> Picture:
    """(GRID, GRID): the mean square of a difference of Gaussians, one octave apart."""
    inner, outer = (
        cv2.GaussianBlur(picture, (2 * round(2.5 * sigma) + 1,) * 2, sigma)
        for sigma in (sigma_px, 2 * sigma_px)
    )
    band = inner - outer
    # A slope that meets the picture's border would pass for a sharp ridge.
    band[:2] = band[-2:] = band[:, :2] = band[:, -2:] = 0
    return shrink(band * band, GRID)
