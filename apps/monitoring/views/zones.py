import json
from dataclasses import asdict

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedInRequest, min_role_to_read
from apps.accounts.models import Role
from apps.monitoring import zones
from apps.monitoring.models import IN_USE, Alarm, Camera
from ml.box import Box
from ml.errors import InputError
from ml.fire.inference.zones import WatchedArea, boxes_from_json


@min_role_to_read(Role.ENGINEER)
def edit(request: SignedInRequest, pk: int) -> HttpResponse:
    """A refused drawing is shown again with the reason, so that it can be corrected."""
    camera = get_object_or_404(Camera, IN_USE, pk=pk, burner=None)
    context = {"camera": camera, "area": asdict(camera.watched_area)}
    if request.method == "POST":
        drawn = _drawn_boxes(request.POST.get("area", ""))
        try:
            zones.set_watched_area(camera, WatchedArea(**drawn), user=request.user)
        except InputError as error:
            boxes = {name: list(map(asdict, own)) for name, own in drawn.items()}
            context |= {"area": boxes, "error": str(error)}
        else:
            messages.success(request, f"The zones and masks of {camera} have been saved.")
            return redirect(camera)
    return render(request, "monitoring/zones.html", context)


def _drawn_boxes(text: str) -> dict[str, tuple[Box, ...]]:
    try:
        return boxes_from_json(json.loads(text))
    except (KeyError, ValueError, TypeError, RecursionError) as error:
        raise InputError("The zones and masks could not be read. Draw them again.") from error


@require_POST
def mask_place(request: SignedInRequest, pk: int) -> HttpResponse:
    zones.mask_place_of(alarm := get_object_or_404(Alarm, pk=pk), user=request.user)
    messages.success(request, "The place is masked, and a fire there raises no alarm.")
    return redirect("monitoring:camera", alarm.camera_id)
