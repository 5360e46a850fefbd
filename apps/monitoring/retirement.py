"""Retiring cameras and burners. Their history and their tags are kept."""

from django.db import transaction
from django.utils import timezone

from apps.accounts.models import User
from apps.core import audit
from apps.core.models import Topic
from apps.monitoring.alarms import events, operator_actions, out_of_service
from apps.monitoring.capture.readings import switch_off
from apps.monitoring.models import IN_USE, Camera
from apps.monitoring.services import CLEARED_TEST_AND_LOGINS, require_in_use, save_camera
from apps.plant.models import Burner


@transaction.atomic
def retire_camera(camera: Camera, *, user: User) -> None:
    """Switch the camera off for good, end its alarms, and erase its password and model choice."""
    events.lock(camera)
    require_in_use(camera)
    switch_off(camera)
    operator_actions.end_alarms(camera, "Its camera was retired.", user=user)
    Camera.objects.filter(pk=camera.pk).update(
        retired_at=timezone.now(),
        encrypted_address="",
        alias=None,
        pinned=None,
        **CLEARED_TEST_AND_LOGINS,
    )
    audit.record(user, Topic.SETTING, f"Retired the camera {camera}.")


@transaction.atomic
def replace_camera(old: Camera, new: Camera, *, user: User) -> Camera:
    retire_camera(old, user=user)
    return save_camera(new, user=user)


@transaction.atomic
def retire_burner(burner: Burner, *, user: User) -> None:
    Burner.objects.select_for_update(no_key=True).get(pk=burner.pk)  # lock before the counter
    for camera in burner.cameras.filter(IN_USE):
        retire_camera(camera, user=user)
    out_of_service.put_back(burner, user=user)
    if Burner.objects.filter(IN_USE, pk=burner.pk).update(retired_at=timezone.now()):
        audit.record(user, Topic.SETTING, f"Retired the burner {burner}.")


@transaction.atomic
def reinstate_burner(burner: Burner, *, user: User) -> None:
    """Bring a retired burner back under the same tags, as when a new one is fitted there."""
    if Burner.objects.filter(~IN_USE, pk=burner.pk).update(retired_at=None):
        audit.record(user, Topic.SETTING, f"Brought the burner {burner} back into use.")
