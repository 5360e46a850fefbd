"""How bright and lively this camera's flame is: what tells a lost flame from a frozen feed."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ml.errors import InputError

MIN_MOVING_SHARE = 0.02
"""A picture is still when less than this share of it moves, which leaves room for a clock."""
FLAME_OUT_FLICKER_SHARE, FLAME_OUT_BRIGHTNESS_SHARE = 0.25, 0.8
"""With flicker and brightness both under these shares of a good flame's, there is no flame."""

Readings = NDArray[Any]
"""Records with the fields `brightness`, `flicker` and `moving` of seconds that have a picture."""


@dataclass(frozen=True)
class SignalThresholds:
    calm_below: float
    still_below: float
    dark_below: float
    """Dimmer than any flame that this camera has shown."""
    live_above: float
    """From this brightness up, the camera's picture always moves."""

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
        # Where much of the picture moves, there is room to overlook a larger clock.
        still_below = float(
            np.clip(
                0.15 * np.quantile(flames["moving"], 0.05), MIN_MOVING_SHARE, 5 * MIN_MOVING_SHARE
            )
        )
        if flame_out.sum() >= 5:
            background = float(np.median(readings["brightness"][flame_out]))
            dark_below = max((background + dimmest_flame) / 2, dark_below)
            # A noisy camera moves even in a dark furnace. A clean one may be still, yet live.
            noisy = np.quantile(readings["moving"][flame_out], 0.05) > 5 * still_below
            live_above = 0.6 * background if noisy else dark_below
        return cls(float(FLAME_OUT_FLICKER_SHARE * flicker), still_below, dark_below, live_above)

    def frozen(self, readings: Readings) -> NDArray[np.bool_]:
        """A flame never stands still. A dark furnace may."""
        still = readings["moving"] < self.still_below
        return np.asarray(still & (readings["brightness"] >= self.live_above))

    def flameless(self, readings: Readings) -> NDArray[np.bool_]:
        low_flicker = readings["flicker"] < self.calm_below
        return np.asarray(low_flicker & (readings["brightness"] < self.dark_below))
