"""Per-camera thresholds on brightness, flicker and motion, to detect flame-outs and freezes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ml.errors import InputError

MIN_MOVING_SHARE = 0.02
"""A picture is still if a smaller share of its pixels changes. This allows for a burnt-in clock."""
MIN_READINGS = 60
"""A campaign with fewer moving seconds says too little about its camera's thresholds."""
MIN_LABELLED_FLAMES = 10
"""It takes this many moving seconds, labelled as a flame, to lower the limit on flicker."""
NOISE_MARGIN = 1.5
"""That limit is not lowered past this multiple of the labelled flame-outs' median flicker."""
FLAME_OUT_FLICKER_SHARE, FLAME_OUT_BRIGHTNESS_SHARE = 0.25, 0.8
"""In training, a second is a flame-out if both are under these shares of their 90th percentiles."""

Readings = NDArray[Any]
"""Records with the fields `brightness`, `flicker` and `moving` of seconds that have a picture."""


@dataclass(frozen=True)
class SignalThresholds:
    calm_below: float
    """Flicker, in grey levels, below which there may be no flame."""
    still_below: float
    """The share of moving pixels below which the picture is still."""
    dark_below: float
    """Brightness, in grey levels, below which this camera has shown no flame."""
    live_above: float
    """From this brightness up, a live picture always moves, so a still one is frozen."""

    @classmethod
    def fit(cls, readings: Readings) -> Self:
        moving = readings[readings["moving"] >= MIN_MOVING_SHARE]
        if not len(moving):
            raise InputError(
                "Nothing in this video flickers. The feed was frozen, or the burner was out "
                "throughout. Train on video that shows the flame."
            )
        brightness, flicker = (np.quantile(moving[name], 0.9) for name in ("brightness", "flicker"))
        flame_out = (readings["flicker"] < FLAME_OUT_FLICKER_SHARE * flicker) & (
            readings["brightness"] < FLAME_OUT_BRIGHTNESS_SHARE * brightness
        )
        flames = readings[~flame_out & (readings["moving"] >= MIN_MOVING_SHARE)]
        dimmest_flame = float(np.quantile(flames["brightness"], 0.02))
        dark_below = live_above = 0.7 * dimmest_flame
        # The more of the picture a flame moves, the larger the burnt-in clock that is allowed for.
        still_below = float(
            np.clip(
                0.15 * np.quantile(flames["moving"], 0.05), MIN_MOVING_SHARE, 5 * MIN_MOVING_SHARE
            )
        )
        if flame_out.sum() >= 5:
            background = float(np.median(readings["brightness"][flame_out]))
            dark_below = max((background + dimmest_flame) / 2, dark_below)
            # Sensor noise changes pixels even in a dark furnace. Without it, a dark live picture
            # may be still.
            noisy = np.quantile(readings["moving"][flame_out], 0.05) > 5 * still_below
            live_above = 0.6 * background if noisy else dark_below
        return cls(float(FLAME_OUT_FLICKER_SHARE * flicker), still_below, dark_below, live_above)

    @classmethod
    def fit_campaigns(cls, campaigns: Sequence[Readings]) -> Self:
        """Fit them together, but never take one day's empty furnace for another's frozen flame."""
        together = cls.fit(np.concatenate(campaigns))
        long_enough = (
            each for each in campaigns if (each["moving"] >= MIN_MOVING_SHARE).sum() >= MIN_READINGS
        )
        live_above = max([together.live_above, *(cls.fit(each).live_above for each in long_enough)])
        return replace(together, live_above=live_above)

    def allowing(self, flames: Readings, flame_outs: Readings) -> Self:
        """Lower the limit on flicker, so that these labelled flames are not taken as out.

        On a much darker day, a sound flame flickers less than the limit of the other days. The
        limit stays above the noise of the labelled flame-outs, in case some labels are wrong.
        """
        moving = flames["flicker"][flames["moving"] >= MIN_MOVING_SHARE]
        if len(moving) < MIN_LABELLED_FLAMES:
            return self
        noise = NOISE_MARGIN * np.median(flame_outs["flicker"]) if len(flame_outs) else 0
        own = max(FLAME_OUT_FLICKER_SHARE * np.quantile(moving, 0.9), noise)
        return replace(self, calm_below=float(min(self.calm_below, own)))

    def frozen(self, readings: Readings, live_above: ArrayLike | None = None) -> NDArray[np.bool_]:
        """Still and bright. A still, dark picture may be a live view of a burner that is out.

        `live_above` may give each reading a limit of its own.
        """
        limit = self.live_above if live_above is None else live_above
        return np.asarray(self.still(readings) & (readings["brightness"] >= limit))

    def still(self, readings: Readings) -> NDArray[np.bool_]:
        return np.asarray(readings["moving"] < self.still_below)

    def flameless(self, readings: Readings) -> NDArray[np.bool_]:
        low_flicker = readings["flicker"] < self.calm_below
        return np.asarray(low_flicker & (readings["brightness"] < self.dark_below))
