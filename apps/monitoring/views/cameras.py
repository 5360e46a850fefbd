from itertools import groupby

from django.contrib import messages
from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.loader import render_to_string
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedIn, changed_by, seen_by
from apps.accounts.models import Role
from apps.monitoring import alarms, coal, services, wall
from apps.monitoring.forms import CameraForm
from apps.monitoring.models import Camera, Reading
from apps.registry.models import ModelVersion
from ml.burner.states import FLAME_STATES


def _layer(camera: Camera) -> tuple[int, str]:
    """A mill feeds one layer of burners."""
    if camera.burner is None:
        return 2, "Fire cameras"
    return (0, f"Layer of mill {camera.burner.mill}") if camera.burner.mill else (1, "Burners")


def the_wall(request: SignedIn) -> HttpResponse:
    cameras = sorted(wall.ON_THE_WALL.all(), key=_layer)
    layers = [(name, list(members)) for (_, name), members in groupby(cameras, key=_layer)]
    return render(request, "monitoring/wall.html", {"layers": layers})


@never_cache
def wall_data(request: SignedIn) -> HttpResponse:
    standing = {"alarms": alarms.standing().select_related("camera")[:8]}
    banner = render_to_string("monitoring/_standing.html", standing)
    return JsonResponse({"tiles": wall.tiles(wall.ON_THE_WALL.all()), "alarms": banner})


def camera(request: SignedIn, pk: int) -> HttpResponse:
    found = get_object_or_404(Camera, pk=pk)
    context = {
        "camera": found,
        "agreement": coal.live_agreement(found),
        "classes": [state.label for state in FLAME_STATES],
        "alarms": found.alarms.select_related("camera").defer("still")[:10],
    }
    return render(request, "monitoring/camera.html", context)


@seen_by(Role.ENGINEER)
def edit(request: SignedIn, pk: int | None = None) -> HttpResponse:
    form = CameraForm(
        request.POST or None, instance=get_object_or_404(Camera, pk=pk) if pk else None
    )
    if form.is_valid():
        return redirect(services.save_camera(form.save(commit=False), user=request.user))
    context = {"form": form, "has_models": ModelVersion.objects.exists()}
    return render(request, "monitoring/camera_form.html", context)


@require_POST
def switch(request: SignedIn, pk: int) -> HttpResponse:
    found = get_object_or_404(Camera, pk=pk)
    found.enabled = "on" in request.POST
    return redirect(services.save_camera(found, user=request.user))


@require_POST
def trial(request: SignedIn, pk: int) -> HttpResponse:
    return redirect(services.start_trial(get_object_or_404(Camera, pk=pk), user=request.user))


@require_POST
def delete(request: SignedIn, pk: int) -> HttpResponse:
    services.delete_camera(found := get_object_or_404(Camera, pk=pk), user=request.user)
    messages.success(request, f"{found} is deleted.")
    return redirect("monitoring:wall")


@changed_by(Role.REVIEWER)
@require_POST
def service(request: SignedIn, pk: int) -> HttpResponse:
    found = get_object_or_404(Camera, pk=pk, burner__isnull=False)
    assert found.burner is not None
    services.set_service(found.burner, out="out" in request.POST, user=request.user)
    return redirect(found)


def live_picture(request: SignedIn, pk: int) -> HttpResponse:
    return kept_jpeg(get_object_or_404(Reading, pk=pk).picture)


def trial_picture(request: SignedIn, pk: int) -> HttpResponse:
    return kept_jpeg(get_object_or_404(Camera, pk=pk).test_picture)


def kept_jpeg(content: bytes | memoryview | None) -> HttpResponse:
    if not content:
        raise Http404
    return HttpResponse(content, content_type="image/jpeg", headers={"Cache-Control": "no-store"})
