"""Rendering a burner's flame for simulated campaigns. It models appearance, not combustion."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

Picture = NDArray[np.float32]

TEXTURE_SIDE = 256
HEAT_LEVELS = np.linspace(0, 1, 256)[:, None]


@dataclass(frozen=True, kw_only=True)
class Scene:
    """A camera's view of one burner. Lengths are shares of the picture's width."""

    size: tuple[int, int] = (256, 160)
    nozzle: tuple[float, float] = (0.08, 0.33)
    angle_deg: float = -4.0
    length: float = 0.8
    spread: float = 0.2
    glow: float = 0.2
    """How bright the furnace is with this burner out, from 0 to 1."""
    colour: tuple[float, float, float] = (0.0, 0.3, 0.68)
    """The heat at which red, green and blue begin to show."""
    auto_exposure: float = 0.3
    """How fully the camera makes up for a change of brightness, from 0 to 1."""
    flicker_hz: float = 4.0


class FlameRenderer:
    """Draws one frame after another."""

    def __init__(self, scene: Scene, rng: np.random.Generator) -> None:
        self._scene, self._rng = scene, rng
        width, height = scene.size
        y, x = np.mgrid[:height, :width].astype(np.float32) / width
        turn = np.deg2rad(scene.angle_deg, dtype=np.float32)
        dx, dy = x - scene.nozzle[0], y - scene.nozzle[1]
        self._along = (dx * np.cos(turn) + dy * np.sin(turn)) / scene.length
        self._across = (dy * np.cos(turn) - dx * np.sin(turn)) / scene.length
        self._eddies = self._texture(7) + 0.5 * self._texture(2.5)
        radius = np.hypot(x - 0.5, (y - y.mean()) * 1.25)
        soot = 1 - 0.25 * np.clip(self._sample(x * 500, y * 500) - 1.6, 0, 1)
        self._lens = np.clip((0.62 - radius) * 7, 0, 1) * soot
        self._wall = 1 + 0.08 * self._sample(x * 60, y * 60) + 0.5 * (x - 0.5)
        self._grain = rng.normal(0, 0.006, (7, height, width)).astype(np.float32)
        onset = np.array(scene.colour)
        self._palette = (255 * np.clip((HEAT_LEVELS - onset) / 0.48, 0, 1)).astype(np.uint8)[
            :, None
        ]
        self._phase = rng.uniform(0, 1000)
        self._gain = 1.0

    def draw(self, time_s: float, *, strength: float, alight: float) -> NDArray[np.uint8]:
        """An RGB frame (height, width, 3).

        `strength` runs from 0, starved of coal, to 1, at full rate. `alight` scales the flame's
        brightness, from 0, out, to 1.
        """
        scene, time_s = self._scene, time_s + self._phase
        heat = self._wall * np.float32(scene.glow * (1 + 0.1 * np.sin(time_s / 70)))
        if alight > 0:
            heat = heat + self._flame(time_s, strength) * np.float32(alight)
        wanted = (0.33 / max(float(heat.mean()), 0.05)) ** scene.auto_exposure
        self._gain += 0.01 * (wanted - self._gain)
        seen = heat * self._lens * self._gain + self._grain[self._rng.integers(len(self._grain))]
        levels = (np.clip(seen, 0, 1) * 255).astype(np.uint8)
        return np.asarray(cv2.applyColorMap(levels, self._palette), dtype=np.uint8)

    def _flame(self, time_s: float, strength: float) -> Picture:
        """A starved flame lifts off the nozzle, shortens, dims and surges."""
        scene, starvation = self._scene, 1 - strength
        surge = float(np.sin(1.9 * time_s) * np.sin(0.7 * time_s + 1))
        eddies = self._sample(
            self._along * 130 - time_s * 95 % 256, self._across * 190 + time_s * 5
        )
        reach = self._along - (0.08 + starvation * (0.3 + 0.06 * surge)) + 0.03 * eddies
        width = 0.035 + scene.spread * np.clip(reach, 0, 0.6)
        body = np.exp(-0.5 * ((self._across + 0.02 * eddies) / width) ** 2)
        root = np.clip(reach * 14, 0, 1)
        tip = np.exp(-((np.maximum(reach, 0) / (0.35 + 0.45 * strength)) ** 2))
        pulse = (
            0.04 * float(np.sin(2 * np.pi * scene.flicker_hz * time_s)) + 0.12 * starvation * surge
        )
        flame: Picture = body * root * tip * (1 + 0.16 * eddies) * (0.5 + 0.4 * strength + pulse)
        return flame

    def _texture(self, grain: float) -> Picture:
        noise = gaussian_filter(self._rng.normal(size=(TEXTURE_SIDE,) * 2), grain, mode="wrap")
        return np.asarray(noise / noise.std(), dtype=np.float32)

    def _sample(self, x: Picture, y: Picture) -> Picture:
        sampled = cv2.remap(self._eddies, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
        return np.asarray(sampled, dtype=np.float32)
