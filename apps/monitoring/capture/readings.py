"""Recording a camera's history, its latest reading and its alarms in one transaction."""

import time
from contextlib import suppress

from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Now

from apps.monitoring.alarms import raising
from apps.monitoring.history import blocks
from apps.monitoring.history.values import Origin, Values, no_signal
from apps.monitoring.models import STALE_S, Alarm, AlarmKind, Camera, Reading
from ml.burner.states.reasons import Reason

_VERSIONS = ("burner__assignment__alias__version", "alias__version", "pinned")
CAMERAS = Camera.objects.select_related(*_VERSIONS).defer(
    "test_picture",
    *(f"{version}__{large}" for version in _VERSIONS for large in ("data", "details")),
)
NO_MONITOR = "No monitor is watching this camera."
UNRESPONSIVE = "Its monitor is running, but has stopped reporting."
LONGEST_SILENCE_S, LONGEST_CATCH_UP_S = 30, 60


class NotOwnerError(Exception):
    """The camera has gone to another monitor, or has been switched off."""


@transaction.atomic
def record(
    camera_id: int,
    start_s: int,
    values: Values,
    *,
    owner: str | None,
    picture: bytes | None = None,
    problem: str = "",
    places: raising.Places | None = None,
) -> list[Alarm]:
    """Record consecutive seconds, and return the alarms that they raised.

    `owner` names the monitor. It is None only when `report_overdue` records no signal.
    """
    reading = Reading.objects.select_for_update().filter(camera=camera_id).first()
    camera = CAMERAS.filter(pk=camera_id, enabled=True).first()
    if reading is None or camera is None or owner not in (None, camera.owner):
        raise NotOwnerError
    if values["origin"][-1] not in (Origin.NONE, camera.origin):  # its source has just changed
        raise NotOwnerError
    if reading.second > time.time() + STALE_S:  # a clock has been set back
        reading.second = reading.monitored_s = start_s - 1
    if start_s > reading.second + 1:
        mark_end_of_data(camera, reading)
    blocks.write(camera.series, start_s, values, where=blocks.not_from_a_camera)
    last_s = start_s + len(values) - 1
    # Seconds that were reported as overdue may still arrive. They then count towards flame and fire
    # alarms, but not towards clearing the no-signal alarm.
    counted_s = dict.fromkeys(AlarmKind.values if owner is not None else (), reading.monitored_s)
    counted_s[AlarmKind.CAMERA_LOST] = reading.second
    if owner is not None:
        reading.monitored_s = max(last_s, reading.monitored_s)
    if last_s > reading.second:
        reading.second, reading.value = last_s, values[-1:].tobytes()
        reading.problem = problem or reading.problem
    if picture:
        reading.picture, reading.pictured_s = picture, last_s
    raised = raising.update_alarms(
        camera, reading, start_s, values, counted_s=counted_s, places=places or {}
    )
    reading.save()
    return raised


def mark_end_of_data(camera: Camera, reading: Reading) -> None:
    if reading.value:
        blocks.mark_end_of_data(camera.series, reading.second + 1)


@transaction.atomic
def switch_off(camera: Camera) -> None:
    reading = Reading.objects.select_for_update().get(camera=camera)
    Camera.objects.filter(pk=camera.pk).update(enabled=False)
    mark_end_of_data(camera, reading)


def overdue() -> QuerySet[Reading]:
    """The readings of enabled cameras that are stale, or are about to be."""
    end_s = _overdue_before_s()
    watched = Reading.objects.filter(camera__enabled=True).only("second")
    return watched.exclude(second__range=(end_s - 1, end_s + 2 * STALE_S))


def report_overdue(reading: Reading, reason: Reason, problem: str, *, since_s: int = 0) -> None:
    """Record no signal for the seconds that did not arrive in time, so that an alarm follows.

    `reason` applies from `since_s`, when the monitor started. Earlier seconds count as missing.
    """
    end_s = _overdue_before_s()
    # A long gap is not filled in, so that monitors have time to start after a shutdown.
    recent = 0 < end_s - reading.second < LONGEST_CATCH_UP_S
    if (start_s := reading.second + 1 if recent else end_s - 1) < end_s:
        with suppress(NotOwnerError):
            values = no_signal(end_s - start_s, reason)
            values["reason"][: max(since_s - start_s, 0)] = Reason.MISSING
            record(reading.pk, start_s, values, owner=None, problem=problem)


def record_for_stopped_monitors() -> None:
    """The watchdog: record no signal for cameras whose monitor has stopped or hangs.

    A working monitor reports its own overdue seconds, because it knows their cause.
    """
    for reading in overdue().annotate(owned=Q(camera__owned_until__gte=Now())):
        if not reading.owned:
            report_overdue(reading, Reason.MISSING, NO_MONITOR)
        elif reading.second < time.time() - LONGEST_SILENCE_S:
            report_overdue(reading, Reason.MISSING, UNRESPONSIVE)


def _overdue_before_s() -> int:
    return int(time.time()) - STALE_S + 3
