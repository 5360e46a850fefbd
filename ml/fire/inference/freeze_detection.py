"""Telling a frozen feed from a still scene, which a fire camera watches for most of its life.

Between key frames an encoder may send nothing for either, so the evidence is in the key frames.
Each is encoded afresh: the same picture gives the same pixels, and even filtered noise does not.
"""

from collections import deque
from typing import NamedTuple

import cv2
import numpy as np
from av import VideoFrame
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

Green = NDArray[np.uint8]
"""A picture's green channel, as (height, width)."""
Levels = NDArray[np.float32]

SAMPLED_ROWS = 240

QUIET_S = 5
CLOCK_SHARE = 0.02
"""This much of a frozen picture may still change."""
CODEC_NOISE = 3
"""Levels by which a frozen picture differs from one encoding to the next."""
FAINT_CHANGE_SHARE = 0.15
"""Less of it than this then differs by even two levels."""

RECENT_KEY_FRAMES = 4
"""An encoder's rate control may alternate between a few qualities."""
CLOCK_CONTRAST = 40
CLOCK_MARGIN = 20
"""Pixels around a changed digit that its encoding disturbs."""
CLOCK_AREA_SHARE = 0.25
"""With the margin. Beyond it, too little is left to show that the rest is identical."""

DRIFT_S = 30
"""Over this long, light and exposure change a live picture even if no noise is left in it."""
NEAR_COPY_SHARE = 0.3
"""Pixels that may differ, as a share of those that differ from their neighbour."""
VOTE_S = 20

BLOCK_SIDE = 16
BASELINE_S = 30
SETTLE_S = 10
"""An encoder takes this long to settle on a frozen picture, so newer key frames teach nothing."""
MIN_BASELINE_NOISE = 2.5
"""Below this, what differs between key frames may be only the encoder's rounding."""
STOPPED_NOISE_RATIO = 0.05
"""Of the learnt noise. A live camera's can fall to a tenth when its filter is switched on."""
STOPPED_BLOCK_SHARE = 0.75
BRIGHTNESS_TOLERANCE = 2
"""Levels by which a block's mean may differ."""
MAX_TEXTURE_LOSS = 0.1
"""Of the learnt noise, squared. A live picture whose noise has gone loses about 0.5."""


class _KeyFrame(NamedTuple):
    at: int
    green: Green
    block_brightness: Levels
    texture: Levels
    noise: float
    """Levels of fine change since the last key frame, in blocks too quiet to hold motion."""


class FreezeDetector:
    """A feed is frozen when nothing moves and its key frames repeat earlier ones.

    Exact copies are believed within seconds. Near copies, which a clock or a constant bit rate
    leaves, also come from a camera that filters its noise, so they must span `DRIFT_S`.
    A camera that has shown clear noise need not wait for that, if its noise stops all at once.
    """

    def __init__(self) -> None:
        self._scaler = VideoReformatter()
        self._second = self._moved_at = self._new_key_frame_at = 0
        self._pictures: deque[Green] = deque(maxlen=3 * QUIET_S)
        self._key_frames: deque[_KeyFrame] = deque(maxlen=DRIFT_S + VOTE_S)
        self._exact_copy = self._near_copy = False
        self._near_copy_votes: deque[bool] = deque(maxlen=VOTE_S)
        self._before_noise_stopped: list[_KeyFrame] = []

    def frozen(self, picture: NDArray[np.uint8], *, key_frame: VideoFrame | None) -> bool:
        """Take the next second's picture, and the newest key frame since the last one, if any."""
        self._second += 1
        step = max(len(picture) // SAMPLED_ROWS, 1)
        green = picture[::step, ::step, 1].copy()  # not averaged: that would hide noise
        if not any(_is_quiet(green, earlier) for earlier in reversed(self._pictures)):
            self._moved_at = self._second
        self._pictures.append(green)
        if key_frame is not None:
            self._compare_key_frame(self._sample(key_frame, step))
        self._near_copy_votes.append(self._near_copy)

        quiet = self._second - self._moved_at >= QUIET_S
        exact = self._exact_copy and self._second - self._new_key_frame_at >= QUIET_S
        near = sum(self._near_copy_votes) > VOTE_S / 2
        return quiet and (exact or near or bool(self._before_noise_stopped))

    def _sample(self, frame: VideoFrame, step: int) -> Green:
        """Converting all of a 1080p frame to RGB would cost more than the rest of the rule."""
        width, height = frame.width // step, frame.height // step
        rgb = self._scaler.reformat(frame, width, height, "rgb24", interpolation="POINT", threads=1)
        return np.array(rgb.to_ndarray()[..., 1], np.uint8)

    def _compare_key_frame(self, green: Green) -> None:
        earlier = [each for each in self._key_frames if each.green.shape == green.shape]
        recent = earlier[-RECENT_KEY_FRAMES:]
        self._exact_copy = any(_is_exact_copy(green, each.green) for each in recent)
        # Flat areas, such as a night sky, repeat on a live camera too.
        allowed = NEAR_COPY_SHARE * np.count_nonzero(green[:, 1:] != green[:, :-1])
        self._near_copy = any(
            np.count_nonzero(green != each.green) < allowed
            for each in earlier
            if self._second - each.at >= DRIFT_S
        )
        if not self._exact_copy:
            self._new_key_frame_at = self._second
        self._key_frames.append(new := _measure(self._second, green, recent))

        before = self._before_noise_stopped or [
            each for each in earlier if SETTLE_S <= new.at - each.at <= BASELINE_S + 2 * SETTLE_S
        ]
        self._before_noise_stopped = before if _noise_stopped(new, recent, before) else []


def _measure(at: int, green: Green, recent: list[_KeyFrame]) -> _KeyFrame:
    levels = green.astype(np.float32)
    noise = np.quantile(_texture(levels - recent[-1].green), 0.25) ** 0.5 if recent else np.inf
    return _KeyFrame(at, green, _block_means(levels), _texture(levels), float(noise))


def _noise_stopped(new: _KeyFrame, recent: list[_KeyFrame], before: list[_KeyFrame]) -> bool:
    """A frozen picture keeps its light and its grain. A live one loses its grain with its noise."""
    if not before or before[-1].at - before[0].at < BASELINE_S:
        return False
    noise = min(each.noise for each in before)
    if noise < MIN_BASELINE_NOISE or new.green.shape != before[0].green.shape:
        return False
    changes = (_block_means(abs(new.green.astype(np.float32) - each.green)) for each in recent)
    kept = (
        (abs(new.block_brightness - each.block_brightness) < BRIGHTNESS_TOLERANCE)
        & (each.texture - new.texture < MAX_TEXTURE_LOSS * noise**2)
        for each in before[:-1]  # the last may be the first without noise
    )
    stopped = any(
        _share(change < STOPPED_NOISE_RATIO * noise) > STOPPED_BLOCK_SHARE for change in changes
    )
    return stopped and any(_share(blocks) > 0.5 for blocks in kept)


def _texture(levels: Levels) -> Levels:
    """For each block, the mean squared step between neighbours, to which noise adds."""
    return _block_means(np.diff(levels, prepend=levels[:, :1]) ** 2)


def _block_means(levels: Levels) -> Levels:
    rows, columns = (max(side // BLOCK_SIDE, 1) for side in levels.shape)
    whole = levels[: rows * BLOCK_SIDE, : columns * BLOCK_SIDE]
    return np.asarray(cv2.resize(whole, (columns, rows), interpolation=cv2.INTER_AREA), np.float32)


def _is_quiet(green: Green, earlier: Green) -> bool:
    if green.shape != earlier.shape:
        return False
    change = cv2.absdiff(green, earlier)
    return _share(change > CODEC_NOISE) < CLOCK_SHARE and _share(change > 1) < FAINT_CHANGE_SHARE


def _is_exact_copy(green: Green, earlier: Green) -> bool:
    """Apart from a burnt-in clock."""
    change = cv2.absdiff(green, earlier)
    digits = (change > CLOCK_CONTRAST).astype(np.uint8)
    clock = cv2.dilate(digits, np.ones((2 * CLOCK_MARGIN + 1,) * 2, np.uint8)) > 0
    return _share(clock) < CLOCK_AREA_SHARE and not np.any((change > 0) & ~clock)


def _share(mask: NDArray[np.bool_]) -> float:
    return float(np.count_nonzero(mask) / mask.size)
