"""Setting a fire camera's zones and masks."""

from dataclasses import asdict, astuple, replace

from django.db import transaction

from apps.accounts.models import User
from apps.core import audit
from apps.core.models import Topic
from apps.monitoring.alarms import events
from apps.monitoring.models import IN_USE, Alarm, Camera, Verdict
from ml.box import Box
from ml.errors import InputError
from ml.fire.inference.zones import WatchedArea


@transaction.atomic
def set_watched_area(camera: Camera, area: WatchedArea, *, user: User | None) -> None:
    """Replace the camera's zones and masks. Its monitor uses the new ones within seconds."""
    if (camera := _locked(camera)).watched_area == area:
        return
    Camera.objects.filter(pk=camera.pk).update(**asdict(area))
    text = (
        f"Set the camera {camera} to {_listed('zones', area.zones)} and "
        f"{_listed('masks', area.masks)}. They hide {area.hidden_share:.1%} of its picture."
    )
    audit.record(user, Topic.SETTING, text)


def mask_offered_by(alarm: Alarm) -> Box | None:
    """The place of an alarm that was judged false, unless it is hidden already."""
    camera = alarm.camera
    if not (alarm.box and alarm.verdict == Verdict.FALSE and camera and not camera.retired_at):
        return None
    box = Box(**alarm.box)
    return None if camera.watched_area.hides(box) else box


@transaction.atomic
def mask_place_of(alarm: Alarm, *, user: User) -> None:
    """Add a false alarm's box to its camera's masks."""
    if not (alarm.camera and alarm.box):
        raise InputError("This alarm has no box. Draw a mask on its camera's page instead.")
    if alarm.verdict != Verdict.FALSE:
        raise InputError("Only the place of a false alarm can be masked. Give that verdict first.")
    alarm.camera = camera = _locked(alarm.camera)
    if mask := mask_offered_by(alarm):
        area = camera.watched_area
        set_watched_area(camera, replace(area, masks=(*area.masks, mask)), user=user)


def _locked(camera: Camera) -> Camera:
    events.lock(camera)
    if found := Camera.objects.filter(IN_USE, pk=camera.pk, burner=None).first():
        return found
    raise InputError(
        f"{camera} watches a burner. Set a region and masks on one of the burner's campaigns."
        if camera.burner_id
        else f"{camera} is retired. Add a camera in its place."
    )


def _listed(name: str, boxes: tuple[Box, ...]) -> str:
    edges = ("({:.3f}, {:.3f}, {:.3f}, {:.3f})".format(*astuple(box)) for box in boxes)
    return f"the {name} {', '.join(edges)}" if boxes else f"no {name}"
