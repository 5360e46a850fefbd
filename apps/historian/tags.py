"""The tags: their names, and how each is read from a series' values."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
from numpy.typing import NDArray

from apps.monitoring.alarms.delays import KINDS
from apps.monitoring.history import blocks, flags
from apps.monitoring.history.values import (
    NO_SIGNAL,
    FireState,
    Origin,
    SmokeState,
    Values,
    has_view_fault,
)
from apps.monitoring.models import AlarmKind, Camera, Destination
from apps.plant.models import Burner
from apps.registry.models import ModelKind
from ml.burner.camera.view_condition import ViewCondition
from ml.burner.states.causes import Cause
from ml.burner.states.reasons import Reason
from ml.errors import InputError
from ml.labels import FLAME_STATES, State

QUALITIES = ("good", "uncertain", "bad")
GOOD, UNCERTAIN, BAD = range(len(QUALITIES))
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
CAUSES = tuple(Cause(code).text.replace(", ", "_") or "none" for code in range(2 ** len(Cause)))
"""A name for each combination of causes, such as dimmer_lifted for 3."""
ASPECTS = {
    flags.ACTIVE: "whether the alarm is active",
    flags.ACKNOWLEDGED: "whether every such alarm is acknowledged",
    flags.SHELVED: "whether the alarm is shelved",
}


def _quality_of_state(values: Values) -> NDArray[np.int8]:
    return np.asarray(QUALITY_OF_REASON[values["reason"]])


def _quality_of_index(values: Values) -> NDArray[np.int8]:
    """That of the state, but never better than uncertain while the view is dirty or moved."""
    return np.asarray(np.maximum(_quality_of_state(values), has_view_fault(values) * UNCERTAIN))


def _always_good(values: Values) -> NDArray[np.int8]:
    """For a tag that reports the camera's faults, which a historian would drop if they were bad."""
    return np.full(len(values), GOOD, np.int8)


@dataclass(frozen=True)
class TagField:
    name: str
    description: str
    read: Callable[[Values], NDArray[Any]]
    states: tuple[str, ...] = ()
    """For an integer tag, the name of each value from 0."""
    unit: str = ""
    is_flag: bool = False
    """A flag has two states, and is stored on change. Other tags are stored each second."""
    known: Callable[[Values], NDArray[np.bool_]] | None = None
    """Which seconds have a value, for a tag that can lack one. The others are empty and bad."""
    quality_of: Callable[[Values], NDArray[np.integer]] = _quality_of_state
    decimals: int = 3

    def quality(self, values: Values) -> NDArray[np.int8]:
        """Indices into QUALITIES."""
        return np.where(self.has_value(values), self.quality_of(values), BAD).astype(np.int8)

    def has_value(self, values: Values) -> NDArray[np.bool_]:
        return self.known(values) if self.known else np.ones(len(values), bool)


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


def _has_index(values: Values) -> NDArray[np.bool_]:
    return np.asarray(~np.isnan(values["stability"]))


def _knows_smoke(values: Values) -> NDArray[np.bool_]:
    return np.asarray(values["smoke"] != SmokeState.UNKNOWN)


def _yes_or_no(name: str, description: str) -> TagField:
    return TagField(name, description, _field("state"), NO_OR_YES, is_flag=True)


def _alarm_fields(kinds: Sequence[AlarmKind]) -> list[TagField]:
    return [
        _yes_or_no(flags.of_alarm(kind, aspect), f"{kind.label}: {text}")
        for kind in kinds
        for aspect, text in ASPECTS.items()
    ]


_HEALTH = TagField(
    "health", "Whether there is a signal, or why not", _health, HEALTH, quality_of=_always_good
)
SERVICE_FIELDS = (
    _yes_or_no(flags.OUT_OF_SERVICE, "Whether the burner is out of service"),
    TagField(
        flags.FIRING,
        "Whether the burner is off or firing",
        _field("state"),
        ("off", "firing"),
        is_flag=True,
        known=lambda values: values["reason"] != Reason.MISSING,
    ),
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
    TagField(
        "stability",
        "The stability index, from 0 to 100",
        _field("stability"),
        unit="points",
        known=_has_index,
        quality_of=_quality_of_index,
        decimals=1,
    ),
    TagField(
        "causes",
        "Why the stability index is low",
        _field("causes"),
        CAUSES,
        known=_has_index,
        quality_of=_quality_of_index,
    ),
    TagField(
        "view",
        "Whether the camera is dirty or has moved",
        _field("view"),
        tuple(each.slug for each in ViewCondition if each.slug),
        known=lambda values: values["view"] != ViewCondition.UNKNOWN,
        quality_of=_always_good,
    ),
    _HEALTH,
    *_alarm_fields(KINDS[ModelKind.BURNER]),
)
FIRE_CAMERA_FIELDS = (
    TagField(
        "state", "Whether there is fire", _field("state"), tuple(each.slug for each in FireState)
    ),
    TagField("p_fire", "The probability of fire", _field("probabilities", 0)),
    TagField(
        "smoke",
        "Whether there is smoke",
        _field("smoke"),
        ("no_smoke", "smoke"),
        known=_knows_smoke,
    ),
    TagField("p_smoke", "The probability of smoke", _field("p_smoke"), known=_knows_smoke),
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
        for measure in (*BURNER_FIELDS, *SERVICE_FIELDS)
    ]
    for camera in cameras:
        owner, measures = (
            f"camera.{camera.key}",
            BURNER_FIELDS if camera.burner else FIRE_CAMERA_FIELDS,
        )
        tags += [Tag(owner, each, camera.series, watchers.get(camera.series)) for each in measures]
        if camera.burner:
            tags += [Tag(owner, each, camera.burner.series, None) for each in SERVICE_FIELDS]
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
