"""Telling a frozen feed from a still scene, which a fire camera watches for most of its life."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

QUIET_S = 5
CLOCK_SHARE = 0.02
"""This much of a frozen picture may still change."""
CODEC_NOISE = 3
"""Levels by which a frozen picture differs from one encoding to the next."""
FAINT_SHARE = 0.15
"""Less of it than this then differs by even two levels. Faint noise touches more."""
SAMPLED_ROWS = 240


class Stillness:
    """A live sensor's noise makes each key frame new. A frozen feed only repeats its pictures."""

    def __init__(self) -> None:
        self._seen: deque[NDArray[np.int16]] = deque(maxlen=3 * QUIET_S)
        self._repeats = 0
        self._key_frame_repeated = False

    def frozen(self, picture: NDArray[np.uint8], *, after_key_frame: bool) -> bool:
        """Take the next second's picture. `after_key_frame`: one has come since the last."""
        step = max(len(picture) // SAMPLED_ROWS, 1)
        green = picture[::step, ::step, 1].astype(np.int16)  # not averaged: that would hide noise
        repeat = any(
            green.shape == seen.shape and _is_slight(abs(green - seen))
            for seen in reversed(self._seen)
        )
        self._seen.append(green)
        self._repeats = self._repeats + 1 if repeat else 0
        self._key_frame_repeated = repeat and (self._key_frame_repeated or after_key_frame)
        return self._repeats >= QUIET_S and self._key_frame_repeated


def _is_slight(change: NDArray[np.int16]) -> bool:
    return bool((change > CODEC_NOISE).mean() < CLOCK_SHARE and (change > 1).mean() < FAINT_SHARE)
