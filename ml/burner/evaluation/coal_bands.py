"""Labels from the coal rate: the bands of the paper's Table 4, and its 10-second rule."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ml.burner.states.episodes import episodes
from ml.labels import UNLABELLED, State

MIN_UNSTABLE_RUN_S = 10
ZERO_SHARE = 0.02
"""A rate counts as zero below this share of the lowest stable rate: about 1 t/h of 53 t/h."""
STOPPED_FOR_S = 300
"""How long the rate must be zero before the burner counts as out of service.

A flame dies much sooner than this after its feeder trips, so a trip still raises its alarm.
"""


@dataclass(frozen=True)
class Bands:
    """The rates at which the upper two bands begin. The defaults are the paper's, in t/h."""

    semi_stable_from: float = 27.0
    stable_from: float = 53.0

    @property
    def zero_below(self) -> float:
        """A lower rate counts as zero, in a log and from a live historian alike."""
        return ZERO_SHARE * self.stable_from

    def label(self, coal_rate: NDArray[np.floating]) -> NDArray[np.int8]:
        """A state for each rate. A bad or missing rate, NaN, gives no label."""
        bands = [
            coal_rate >= self.stable_from,
            coal_rate >= self.semi_stable_from,
            coal_rate < self.semi_stable_from,
        ]
        states = np.array([State.STABLE, State.SEMI_STABLE, State.UNSTABLE], np.int8)
        return np.select(bands, list(states), np.int8(UNLABELLED))


def ten_second_rule(states: NDArray[np.int8]) -> NDArray[np.int8]:
    """Count an unstable run under 10 s as stable. This is for scoring, and never for alarms.

    A run at either end of the array, or next to seconds with no state, is left unchanged, because
    its true length is unknown.
    """
    corrected = states.copy()
    runs = episodes(states)
    flame = (State.STABLE, State.SEMI_STABLE)
    for before, run, after in zip(runs, runs[1:], runs[2:], strict=False):
        brief = run.state == State.UNSTABLE and run.end - run.start < MIN_UNSTABLE_RUN_S
        if brief and before.state in flame and after.state in flame:
            corrected[run.start : run.end] = State.STABLE
    return corrected
