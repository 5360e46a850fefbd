"""Distinguishing a frozen feed from a static scene, which is what a fire camera usually shows.

Between key frames an encoder may send no change in either case, so key frames are compared. Each is
encoded independently: a frozen picture repeats exactly, while a live one differs by its sensor
noise, even after denoising. Levels are pixel values, from 0 to 255.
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
"""The share of a frozen picture's pixels that may still change, as in a burnt-in clock."""
CODEC_NOISE = 3
"""Levels by which a frozen picture differs from one encoding to the next."""
FAINT_CHANGE_SHARE = 0.15
"""In a frozen picture, under this share of the pixels changes by two levels or more."""

RECENT_KEY_FRAMES = 4
"""How many key frames to compare with, as rate control may cycle through a few qualities."""
CLOCK_CONTRAST = 40
"""A pixel that changes by more levels than this is taken for part of a clock's digit."""
CLOCK_MARGIN = 20
"""Pixels around a changed digit that its encoding disturbs."""
CLOCK_AREA_SHARE = 0.25
"""The largest share of the picture that a clock and its margin may hide from the comparison."""

DRIFT_S = 30
"""Over this long, light and exposure change a live picture even if no noise is left in it."""
NEAR_COPY_SHARE = 0.3
"""A near copy differs in fewer pixels than this share of those unequal to their neighbour."""
VOTE_S = 20
"""The near-copy test is a majority vote over this many seconds."""

BLOCK_SIDE = 16
BASELINE_S = 30
"""The key frames that give a camera's baseline noise must span this long."""
SETTLE_S = 10
"""An encoder takes this long to settle after a freeze, so the baseline omits newer key frames."""
MIN_BASELINE_NOISE = 2.5
"""In levels. A smaller difference between key frames may be only quantisation error."""
STOPPED_NOISE_RATIO = 0.05
"""Noise has stopped below this share of the baseline. Denoising alone can cut it to a tenth."""
STOPPED_BLOCK_SHARE = 0.75
BRIGHTNESS_TOLERANCE = 2
"""Levels by which a block's mean may change while its brightness counts as the same."""
MAX_TEXTURE_LOSS = 0.1
"""As a share of the baseline noise squared. A live picture that is denoised loses about 0.5."""


class _KeyFrame(NamedTuple):
    at: int
    green: Green
    block_brightness: Levels
    texture: Levels
    noise: float
    """The temporal noise since the last key frame, in levels, measured in blocks without motion."""


class FreezeDetector:
    """A feed is frozen when nothing moves and its key frames repeat earlier ones.

    There are three tests. Exact copies count after `QUIET_S`. Near copies, which a clock or a
    constant bit rate causes, also come from a denoising camera, so they must be `DRIFT_S` apart. A
    camera with measurable noise counts as frozen without that wait, if its noise stops abruptly.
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
        """Subsample the green channel. Converting a whole 1080p frame would dominate the cost."""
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
    """Whether temporal noise has stopped while brightness and texture are unchanged.

    A freeze keeps the last frame's noise as texture. Denoising a live picture removes that too.
    """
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
    """For each block, the mean squared difference between horizontally adjacent pixels."""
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
    """Whether the two pictures are identical, apart from a burnt-in clock."""
    change = cv2.absdiff(green, earlier)
    digits = (change > CLOCK_CONTRAST).astype(np.uint8)
    clock = cv2.dilate(digits, np.ones((2 * CLOCK_MARGIN + 1,) * 2, np.uint8)) > 0
    return _share(clock) < CLOCK_AREA_SHARE and not np.any((change > 0) & ~clock)


def _share(mask: NDArray[np.bool_]) -> float:
    return float(np.count_nonzero(mask) / mask.size)
