"""Raising and clearing alarms, from cameras' states and from failed deliveries."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from django.db.models import QuerySet
from django.utils import timezone

from apps.monitoring.alarms import conditions, events
from apps.monitoring.alarms.delays import CAMERA_FAULTS, DEFAULTS, KINDS, AlarmRule, DelayTimer
from apps.monitoring.history import coal_rates
from apps.monitoring.history.values import Values
from apps.monitoring.models import (
    HAZARDS,
    Alarm,
    AlarmEventKind,
    AlarmKind,
    Camera,
    Delay,
    Destination,
    Priority,
    Reading,
    utc_datetime,
)
from ml.labels import Hazard
from ml.readers.boxes import Edges

Places = Mapping[Hazard, Edges]
"""Where each hazard persists in a camera's latest picture."""


def site_rules() -> dict[AlarmKind, AlarmRule]:
    return DEFAULTS | {
        (kind := AlarmKind(delay.kind)): replace(DEFAULTS[kind], on_s=delay.on_s, off_s=delay.off_s)
        for delay in Delay.objects.all()
    }


def active(cameras: Iterable[Camera]) -> QuerySet[Alarm]:
    """The cameras' active alarms. The filter lists every kind so that an index is used."""
    uncleared = Alarm.objects.filter(cleared_at=None, camera__in=cameras, kind__in=AlarmKind)
    return uncleared.order_by().defer("still")


def update_alarms(
    camera: Camera,
    reading: Reading,
    start_s: int,
    values: Values,
    *,
    counted_s: Mapping[str, int],
    places: Places,
) -> list[Alarm]:
    """Advance the delay timers over these seconds, and return the alarms that were raised.

    `counted_s` maps each kind of alarm to update to the last second already counted for it.
    """
    rules, raised = site_rules(), []
    by_kind = {alarm.kind: alarm for alarm in active([camera])}
    for kind in (kind for kind in KINDS[camera.kind] if kind in counted_s):
        rule, timer, alarm = (
            rules[kind],
            DelayTimer(*reading.timers.get(kind, ())),
            by_kind.get(kind),
        )
        if start_s > counted_s[kind] + 1:  # a gap restarts the off delay
            timer = timer._replace(towards_off_s=0)
        states = conditions.states_for(kind, camera, start_s, values)
        for second, state in enumerate(states.tolist(), start_s):
            if second <= counted_s[kind]:
                continue
            transient = conditions.is_transient(kind, values[second - start_s])
            timer = rule.advance(timer, state, transient=transient)
            due = rule.should_raise(timer, state) and not transient
            if alarm and rule.should_clear(timer):
                alarm.cleared_at, timer = utc_datetime(second + 1), DelayTimer()
                events.record(alarm, AlarmEventKind.CLEARED)
                alarm = None
            elif due and not alarm and not _is_suppressed(camera, kind, second):
                cause = conditions.cause_of(kind, camera, reading, values[second - start_s])
                raised.append(alarm := _raise(camera, reading, kind, second, cause, places))
            elif due and alarm and kind == AlarmKind.UNSTABLE:
                _update_priority(alarm, _has_coal(camera, kind, second))
            elif due and alarm and kind in CAMERA_FAULTS:
                cause = conditions.cause_of(kind, camera, reading, values[second - start_s])
                _set_cause(alarm, cause)
        reading.timers[kind] = timer
    return raised


def update_delivery_alarm(destination: Destination, *, why_cleared: str = "") -> None:
    """Raise or clear a destination's alarm, which is active while any recipient is failing.

    The caller must hold `events.lock(destination)`.
    """
    kind = AlarmKind.NOT_DELIVERED
    alarm = destination.alarms.filter(kind=kind, cleared_at=None).order_by().first()
    if alarm and destination.failures:
        _set_cause(alarm, destination.failure_text)
    elif alarm:
        alarm.cleared_at = timezone.now()
        events.record(alarm, AlarmEventKind.CLEARED, why_cleared)
    elif destination.failures:
        alarm = Alarm(
            destination=destination,
            kind=kind,
            priority=Priority.MEDIUM,
            cause=destination.failure_text,
            replay=False,
            raised_at=timezone.now(),
        )
        events.record(alarm, AlarmEventKind.RAISED, alarm.cause)


def _set_cause(alarm: Alarm, cause: str) -> None:
    if alarm.cause != cause:
        alarm.cause = cause
        alarm.save(update_fields=["cause"])


def _is_suppressed(camera: Camera, kind: AlarmKind, second: int) -> bool:
    """Whether a new alarm is suppressed because its burner is out of service.

    An unstable flame is never suppressed while coal is known to flow to it.
    """
    if kind in CAMERA_FAULTS or camera.burner is None or _has_coal(camera, kind, second):
        return False
    return coal_rates.out_of_service(camera.burner, second)


def _update_priority(alarm: Alarm, coal_flows: bool | None) -> None:
    if coal_flows and alarm.priority != Priority.CRITICAL:
        alarm.priority, alarm.acknowledged = Priority.CRITICAL, False
        events.record(alarm, AlarmEventKind.ESCALATED, "Coal is flowing again.")
    elif coal_flows is False and alarm.priority == Priority.CRITICAL:
        alarm.priority = Priority.HIGH
        events.record(alarm, AlarmEventKind.LOWERED, "The coal has stopped.")


def _has_coal(camera: Camera, kind: AlarmKind, second: int) -> bool | None:
    """Whether coal flows to an unstable flame. None if that is not known."""
    return (
        kind == AlarmKind.UNSTABLE
        and camera.burner is not None
        and coal_rates.coal_is_flowing(camera.burner, second)
    )


def _raise(
    camera: Camera, reading: Reading, kind: AlarmKind, second: int, cause: str, places: Places
) -> Alarm:
    # An unstable flame is critical unless the coal is known to have stopped.
    priority = (
        DEFAULTS[kind].priority if _has_coal(camera, kind, second) is False else Priority.CRITICAL
    )
    place = places.get(HAZARDS[kind]) if kind in HAZARDS else None
    alarm = Alarm(
        camera=camera,
        kind=kind,
        priority=priority,
        cause=cause,
        replay=camera.replay_id is not None,
        version_id=camera.version.pk if camera.version else None,
        raised_at=utc_datetime(second + 1),
        still=reading.picture,
        box=place._asdict() if place else None,
    )
    events.record(alarm, AlarmEventKind.RAISED, alarm.cause)
    return alarm
