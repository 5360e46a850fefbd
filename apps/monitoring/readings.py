"""Recording what a camera showed: its history, its latest reading and its alarms, all or none."""

import time

from django.db import transaction
from django.db.models import Q
from django.db.models.functions import Now

from apps.monitoring import alarms, history
from apps.monitoring.models import STALE_S, Alarm, Camera, Reading
from apps.monitoring.values import Origin, Values, no_signal

_VERSIONS = ("burner__posting__alias__version", "alias__version", "pinned")
CAMERAS = Camera.objects.select_related(*_VERSIONS).defer(
    "test_picture",
    *(f"{version}__{large}" for version in _VERSIONS for large in ("data", "details")),
)
UNWATCHED = "No monitor is watching this camera."
LONGEST_START_S, LONGEST_CATCH_UP_S = 30, 60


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
) -> list[Alarm]:
    """Return the alarms that were raised. `owner` is None only for the watchdog."""
    reading = Reading.objects.select_for_update().filter(camera=camera_id).first()
    camera = CAMERAS.filter(pk=camera_id, enabled=True).first()
    if reading is None or camera is None or owner not in (None, camera.owner):
        raise NotOwnerError
    if values["origin"][-1] not in (Origin.NONE, camera.origin):  # its source has just changed
        raise NotOwnerError
    if reading.second > time.time() + STALE_S:  # a clock has been set back
        reading.second = reading.monitored_s = start_s - 1
    if start_s > reading.second + 1:
        mark_the_end(camera, reading)
    history.write(camera.series, start_s, values, where=history.unwatched)
    last_s = start_s + len(values) - 1
    # A monitor that was held up is late with seconds that the watchdog has covered. They count.
    known = max((reading.second if owner is None else reading.monitored_s) + 1 - start_s, 0)
    if owner is not None:
        reading.monitored_s = max(last_s, reading.monitored_s)
    if last_s > reading.second:
        reading.second, reading.value, reading.problem = last_s, values[-1:].tobytes(), problem
    if picture:
        reading.picture, reading.pictured_s = picture, last_s
    raised = alarms.advance(camera, reading, start_s + known, values[known:])
    reading.save()
    return raised


def mark_the_end(camera: Camera, reading: Reading) -> None:
    if reading.value:
        history.mark_the_end(camera.series, reading.second + 1)


@transaction.atomic
def switch_off(camera: Camera) -> None:
    reading = Reading.objects.select_for_update().get(camera=camera)
    Camera.objects.filter(pk=camera.pk).update(enabled=False)
    mark_the_end(camera, reading)


def cover_for_dead_monitors() -> None:
    """The scheduler's watchdog: a camera that nobody reports on has no signal."""
    end_s = int(time.time()) - STALE_S + 2
    silent = Reading.objects.filter(camera__enabled=True).exclude(
        second__range=(end_s - 1, end_s + 2 * STALE_S)
    )
    # A monitor that keeps its lease may be loading a model, but not for ever.
    abandoned = Q(camera__owned_until__lt=Now()) | Q(second__lt=end_s - LONGEST_START_S)
    for camera, second in silent.filter(abandoned).values_list("camera", "second"):
        # After the whole installation was down, its monitors deserve time to start.
        start_s = second + 1 if 0 < end_s - second < LONGEST_CATCH_UP_S else end_s - 1
        try:
            record(camera, start_s, no_signal(end_s - start_s), owner=None, problem=UNWATCHED)
        except NotOwnerError:
            continue
