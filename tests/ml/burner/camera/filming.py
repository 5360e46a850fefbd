"""Per-second records of rendered scenes, and what a faulty camera does to their frames."""

from functools import cache
from types import SimpleNamespace

import cv2
import numpy as np

from ml.burner.features.preprocessing import Preprocessing
from ml.burner.features.seconds import reduce_to_seconds
from ml.burner.simulation.scene import FlameRenderer, Scene
from ml.burner.view import View

SCENE = Scene(size=(128, 80))
FRAME_RATE = 6
STEADY = (0.9, 1.0, 0.85, 0.95)
FLAME_OUT = (0.9, 0.5, 0.2, None, None, 0.3)
"""The flame's strength in each second, or None where it is out."""


@cache
def render(strengths, scene=SCENE, seed=0):
    """Frames, as floats: (seconds * FRAME_RATE, height, width, 3). The seed sets soot and glow."""
    renderer = FlameRenderer(scene, np.random.default_rng(seed))
    frames = [
        renderer.draw(number / FRAME_RATE, strength=strength or 0, alight=strength is not None)
        for number, strength in enumerate(np.repeat(strengths, FRAME_RATE))
    ]
    return np.array(frames, np.float32)


def film(frames, *changes, view=None):
    """The records of `frames` after each of `changes`, which are functions of one frame."""

    def decoded(number, picture):
        for change in changes:
            picture = change(picture)
        picture = picture.clip(0, 255).round().astype(np.uint8)
        return SimpleNamespace(
            second=number // FRAME_RATE, rgb=lambda size: cv2.resize(picture, size)
        )

    pictures = (decoded(*each) for each in enumerate(frames))
    return np.concatenate(list(reduce_to_seconds(pictures, view or View(), Preprocessing())))


def moved(right=0.0, down=0.0, degrees=0.0, zoom=1.0, border=cv2.BORDER_REPLICATE):
    def change(picture):
        height, width, _ = picture.shape
        matrix = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, zoom)
        matrix[:, 2] += right * width, down * height
        return cv2.warpAffine(picture, matrix, (width, height), borderMode=border)

    return change


def fouled(amount=1.0):
    def change(picture):
        blurred = cv2.GaussianBlur(picture, (0, 0), 0.01 + 2 * amount)
        return blurred * (1 - 0.3 * amount) + 16 * amount

    return change


def with_clock(picture):
    text = np.zeros(picture.shape, np.uint8)
    cv2.putText(text, "08:15:42", (4, 9), cv2.FONT_HERSHEY_SIMPLEX, 0.3, (235,) * 3)
    return np.maximum(picture, text)
