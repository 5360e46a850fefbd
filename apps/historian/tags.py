"""The tags: their names, and how each is read from a series' values."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
from numpy.typing import NDArray

from apps.monitoring.alarms.delays import KINDS
from apps.monitoring.history import blocks, flags
from apps.monitoring.history.values import NO_SIGNAL, FireState, Origin, Values
from apps.monitoring.models import AlarmKind, Camera, Destination
from apps.plant.models import Burner
from apps.registry.models import ModelKind
from ml.burner.states.reasons import Reason
from ml.errors import InputError
from ml.labels import FLAME_STATES, State

QUALITIES = ("good", "uncertain", "bad")
QUALITY_OF_REASON = np.array([QUALITIES.index(reason.quality) for reason in Reason], np.int8)
HEALTH = (
    "ok",
    "no_picture",
    "frozen",
    "not_watched",
    "login_refused",
    "untrusted_certificate",
    "too_slow",
    "model_failed",
)
NO_OR_YES = ("no", "yes")
ASPECTS = {
    flags.ACTIVE: "whether the alarm is active",
    flags.ACKNOWLEDGED: "whether every such alarm is acknowledged",
    flags.SHELVED: "whether the alarm is shelved",
}


@dataclass(frozen=True)
class TagField:
    name: str
    description: str
    read: Callable[[Values], NDArray[Any]]
    states: tuple[str, ...] = ()
    """For an integer tag, the name of each value from 0."""
    unit: str = ""

    @property
    def is_flag(self) -> bool:
        """A flag is a yes/no tag.

        It is stored on change, while other tags are stored each second.
        """
        return self.states == NO_OR_YES

    def quality(self, values: Values) -> NDArray[np.int8]:
        """Indices into QUALITIES. Health is always good, or a historian would drop its faults."""
        return np.asarray(QUALITY_OF_REASON[values["reason"]] * (self.states != HEALTH), np.int8)


@dataclass(frozen=True)
class Tag:
    owner: str
    measure: TagField
    series: str
    camera: int | None

    @property
    def name(self) -> str:
        return f"{self.owner}.{self.measure.name}"

    def values(self, start_s: int, end_s: int) -> Values:
        if self.measure.is_flag:
            return flags.read(self.series, self.measure.name, start_s, end_s)
        return blocks.read([self.series], start_s, end_s)[self.series]


def _health(values: Values) -> NDArray[np.int8]:
    named = (reason for reason in Reason if reason.name.lower() in HEALTH)
    causes = {
        "ok": values["state"] != NO_SIGNAL,
        **{reason.name.lower(): values["reason"] == reason for reason in named},
        "not_watched": values["origin"] == Origin.NONE,
    }
    codes = list(map(HEALTH.index, causes))
    return np.select(list(causes.values()), codes, HEALTH.index("no_picture")).astype(np.int8)


def _field(name: str, column: int | None = None) -> Callable[[Values], NDArray[Any]]:
    return lambda values: values[name] if column is None else values[name][:, column]


def _alarm_fields(kinds: Sequence[AlarmKind]) -> list[TagField]:
    return [
        TagField(flags.of_alarm(kind, aspect), f"{kind.label}: {text}", _field("state"), NO_OR_YES)
        for kind in kinds
        for aspect, text in ASPECTS.items()
    ]


_HEALTH = TagField("health", "Whether there is a signal, or why not", _health, HEALTH)
OUT_OF_SERVICE = TagField(
    flags.OUT_OF_SERVICE, "Whether the burner is out of service", _field("state"), NO_OR_YES
)
BURNER_FIELDS = (
    TagField("state", "The flame's state", _field("state"), tuple(state.slug for state in State)),
    *(
        TagField(
            f"p_{state.slug}",
            f"The probability of {state.label.lower()}",
            _field("probabilities", state),
        )
        for state in FLAME_STATES
    ),
    TagField("flicker", "The variation within the second", _field("flicker"), unit="levels"),
    TagField("frequency", "The flicker's dominant frequency", _field("frequency_hz"), unit="Hz"),
    _HEALTH,
    *_alarm_fields(KINDS[ModelKind.BURNER]),
)
FIRE_CAMERA_FIELDS = (
    TagField(
        "state", "Whether there is fire", _field("state"), tuple(each.slug for each in FireState)
    ),
    TagField("p_fire", "The probability of fire", _field("probabilities", 0)),
    _HEALTH,
    *_alarm_fields(KINDS[ModelKind.FIRE]),
)
DESTINATION_FIELDS = _alarm_fields([AlarmKind.NOT_DELIVERED])


def all_tags(*, demo: bool = False) -> list[Tag]:
    """All tags, sorted by name.

    A burner's live camera has the same values as its burner, even after it has been replaced.
    """
    cameras = Camera.objects.select_related("burner").defer("test_picture")
    watchers = {camera.series: camera.pk for camera in cameras if camera.retired_at is None}
    tags = [
        Tag(burner.series, measure, burner.series, watchers.get(burner.series))
        for burner in Burner.objects.all()
        if demo or burner.series in watchers or not _is_only_a_demo(burner)
        for measure in (*BURNER_FIELDS, OUT_OF_SERVICE)
    ]
    for camera in cameras:
        owner, measures = (
            f"camera.{camera.key}",
            BURNER_FIELDS if camera.burner else FIRE_CAMERA_FIELDS,
        )
        tags += [Tag(owner, each, camera.series, watchers.get(camera.series)) for each in measures]
        if camera.burner:
            tags.append(Tag(owner, OUT_OF_SERVICE, camera.burner.series, None))
    for destination in Destination.objects.all():
        tags += [
            Tag(destination.series, each, destination.series, None) for each in DESTINATION_FIELDS
        ]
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
