"""The tags: their names, and how each is read from a series' values."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
from numpy.typing import NDArray

from apps.monitoring.models import Camera
from apps.monitoring.values import NO_SIGNAL, FireState, Origin, Values
from apps.plant.models import Burner
from ml.burner.states import FLAME_STATES, Reason, State
from ml.errors import InputError

QUALITIES = ("good", "uncertain", "bad")
QUALITY_OF_REASON = np.array([QUALITIES.index(reason.quality) for reason in Reason], np.int8)
HEALTH = ("ok", "no_picture", "frozen", "not_watched")


@dataclass(frozen=True)
class Measure:
    name: str
    description: str
    read: Callable[[Values], NDArray[Any]]
    states: tuple[str, ...] = ()
    """For an integer tag, the name of each value from 0."""
    unit: str = ""

    def quality(self, values: Values) -> NDArray[np.int8]:
        """Places in QUALITIES. Health is always known, or a historian would discard bad news."""
        return np.asarray(QUALITY_OF_REASON[values["reason"]] * (self.states != HEALTH), np.int8)


@dataclass(frozen=True)
class Tag:
    owner: str
    measure: Measure
    series: str
    camera: int | None

    @property
    def name(self) -> str:
        return f"{self.owner}.{self.measure.name}"


def _health(values: Values) -> NDArray[np.int8]:
    causes = [
        values["state"] != NO_SIGNAL,
        values["origin"] == Origin.NONE,
        values["reason"] == Reason.FROZEN,
    ]
    return np.select(causes, [0, 3, 2], 1).astype(np.int8)


def _field(name: str, column: int | None = None) -> Callable[[Values], NDArray[Any]]:
    return lambda values: values[name] if column is None else values[name][:, column]


_HEALTH = Measure("health", "Whether there is a picture", _health, HEALTH)
OF_A_BURNER = (
    Measure("state", "The flame's state", _field("state"), tuple(state.slug for state in State)),
    *(
        Measure(
            f"p_{state.slug}",
            f"The probability of {state.label.lower()}",
            _field("probabilities", state),
        )
        for state in FLAME_STATES
    ),
    Measure("flicker", "The variation within the second", _field("flicker"), unit="levels"),
    Measure("frequency", "The flicker's dominant frequency", _field("frequency_hz"), unit="Hz"),
    _HEALTH,
)
OF_A_SCENE = (
    Measure(
        "state", "Whether there is fire", _field("state"), tuple(each.slug for each in FireState)
    ),
    Measure("p_fire", "The probability of fire", _field("probabilities", 0)),
    _HEALTH,
)


def all_tags(*, demo: bool = False) -> list[Tag]:
    """In the order of their names. A burner's live camera has the same values as its burner."""
    cameras = Camera.objects.select_related("burner").defer("test_picture")
    watchers = {camera.burner_id: camera.pk for camera in cameras if camera.records_its_burner}
    tags = [
        Tag(burner.series, measure, burner.series, watchers.get(burner.pk))
        for burner in Burner.objects.all()
        if demo or burner.pk in watchers or not _is_only_a_demo(burner)
        for measure in OF_A_BURNER
    ]
    for camera in cameras:
        measures = OF_A_BURNER if camera.burner else OF_A_SCENE
        tags += [Tag(f"camera.{camera.key}", each, camera.series, camera.pk) for each in measures]
    return sorted(tags, key=lambda tag: tag.name)


def matching(patterns: Sequence[str]) -> list[Tag]:
    """All tags, or those named. A pattern finds the demo's burner only if it finds no other."""
    real = all_tags()
    chosen: dict[str, Tag] = {}
    for pattern in (part.strip() for each in patterns for part in each.split(",")):
        if not (found := _named(real, pattern) or _named(all_tags(demo=True), pattern)):
            raise InputError(f'There is no tag "{pattern}". /api/v1/tags/ lists them.')
        chosen |= found
    return [chosen[name] for name in sorted(chosen)] if patterns else real


def _is_only_a_demo(burner: Burner) -> bool:
    return burner.demo and not burner.campaigns.filter(simulated=False).exists()


def _named(tags: Sequence[Tag], pattern: str) -> dict[str, Tag]:
    return {tag.name: tag for tag in tags if fnmatchcase(tag.name, pattern)}
