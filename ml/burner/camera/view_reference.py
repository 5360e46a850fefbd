"""What a camera saw when it was clean and correctly aimed, and how a later second compares."""

import math
from dataclasses import asdict, dataclass, fields
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from ml.bundle import Arrays
from ml.burner.camera import clarity
from ml.burner.camera.clarity import Clarity
from ml.burner.camera.overlays import cells_clear_of, find_overlays
from ml.burner.camera.scenery import Scenery
from ml.burner.camera.thresholds import ViewThresholds
from ml.burner.camera.view_condition import ViewCondition
from ml.burner.features.seconds import Seconds
from ml.errors import InputError

REFERENCE_SECONDS = 100
"""A reference is made from at most this many."""
SPECK = np.ones((5, 5), np.uint8)


@dataclass(frozen=True, eq=False)
class ViewReference:
    picture: NDArray[np.uint8]
    """(SIDE, SIDE, 3): the view, to show to a person."""
    scenery: Scenery
    clear: NDArray[np.bool_]
    """The cells with no overlay, where clarity is measured."""
    clarity: Clarity
    sharpness_without_soot: float
    """Specks of soot are fine detail too, and wiping them off must not count as blur."""
    limits: ViewThresholds

    @classmethod
    def fit(cls, seconds: Seconds) -> Self:
        """Learn the view from seconds in any state of the flame. Gaps are passed over."""
        usable = np.flatnonzero(seconds["frames"] > 0)
        if not len(usable):
            raise InputError("A reference view needs at least one second of video with a picture.")
        seconds = seconds[usable[:: -(-len(usable) // REFERENCE_SECONDS)]]
        pictures, limits = seconds["mean"], ViewThresholds()
        picture = np.median(pictures, axis=0).round().astype(np.uint8)
        overlays = find_overlays(picture)
        clear = cells_clear_of(overlays, side=clarity.GRID, margin_px=clarity.MARGIN_PX)
        wiped = seconds.copy()
        wiped["mean"] = [cv2.morphologyEx(each, cv2.MORPH_CLOSE, SPECK) for each in pictures]
        typical = Clarity.typical(seconds, clear)
        return cls(
            picture,
            Scenery.fit(seconds, overlays, limits),
            clear,
            typical,
            min(typical.sharpness, Clarity.typical(wiped, clear).sharpness),
            limits,
        )

    def arrays(self) -> Arrays:
        arrays: Arrays = {
            "picture": self.picture,
            "clear": self.clear,
            "sharpness_without_soot": np.array([self.sharpness_without_soot]),
        }
        for group in ("scenery", "clarity", "limits"):
            for name, value in asdict(getattr(self, group)).items():
                arrays[f"{group}.{name}"] = np.atleast_1d(value)
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        def numbers(group: str, kind: Any) -> dict[str, float]:
            return {field.name: arrays[f"{group}.{field.name}"].item() for field in fields(kind)}

        return cls(
            arrays["picture"],
            Scenery(*(arrays[f"scenery.{field.name}"] for field in fields(Scenery))),
            arrays["clear"],
            Clarity(**numbers("clarity", Clarity)),
            arrays["sharpness_without_soot"].item(),
            ViewThresholds(**numbers("limits", ViewThresholds)),
        )

    @property
    def has_scenery(self) -> bool:
        """Whether the view holds anything fixed by which to tell that the camera has moved."""
        return self.scenery.strength >= self.limits.min_scenery

    def judge(self, second: np.void, previous: ViewCondition = ViewCondition.OK) -> ViewCondition:
        """What one second shows. A `previous` fault stands if the second cannot disprove it."""
        limits = self.limits
        was_moved, was_dirty = previous is ViewCondition.MOVED, previous is ViewCondition.DIRTY
        slack = limits.hysteresis if was_moved else 1
        match = self.scenery.match(second, limits)
        if match and match.covered > limits.covered_share / slack:
            return ViewCondition.MOVED
        in_view = (
            match if match and self.has_scenery and match.visible >= limits.min_visible else None
        )
        if in_view and in_view.misfit_ratio < slack * limits.misfit_ratio:
            return ViewCondition.MOVED

        now = Clarity.of(second, self.clear, self.clarity.detail)
        veiled = self._is_veiled(now, was_dirty=was_dirty)
        if self._is_dirty(now, veiled=veiled, shows_scenery=bool(in_view), was_dirty=was_dirty):
            return ViewCondition.DIRTY

        if in_view:
            faded = in_view.contrast < slack * limits.min_contrast and not veiled
            moved = faded or in_view.correlation < limits.min_correlation
        else:
            # Without scenery, only a new dark area shows a move, and a lit picture has none now.
            moved = was_moved and (self.has_scenery or match is None)
        return ViewCondition.MOVED if moved else ViewCondition.OK

    def _is_veiled(self, now: Clarity, *, was_dirty: bool) -> bool:
        limits = self.limits
        least = max(limits.veil_levels, limits.veil_share * now.wall)
        # Black is read in whole grey levels, so it needs more hysteresis than the rest.
        slack = limits.hysteresis**2 if was_dirty else 1
        return now.veil(self.clarity, has_scenery=self.has_scenery) > least / slack

    def _is_dirty(
        self, now: Clarity, *, veiled: bool, shows_scenery: bool, was_dirty: bool
    ) -> bool:
        limits = self.limits
        dark = now.wall < limits.darkest_wall
        plain = now.detail < limits.min_detail * self.clarity.detail
        if not shows_scenery and (plain or (dark and self.has_scenery)):
            return was_dirty and (veiled or dark)
        # Sharpness changes with the flame, and cleaning shows in the veil too, so allow for more.
        sharpness = now.sharpness / (limits.hysteresis ** (1 + veiled) if was_dirty else 1)
        if veiled:
            # Halfway to no soot, since there is less of it on some days.
            clean = math.sqrt(self.clarity.sharpness * self.sharpness_without_soot)
            return sharpness < limits.veiled_sharpness * clean
        # A flame's own outline softens as it starves, so only scenery can show blur by itself.
        at_most = math.hypot(sharpness, now.grain)
        return shows_scenery and at_most < limits.unveiled_sharpness * self.sharpness_without_soot
