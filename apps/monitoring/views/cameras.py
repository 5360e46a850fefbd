from itertools import groupby

from django.contrib import messages
from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedInRequest, min_role_to_read
from apps.accounts.models import Role
from apps.monitoring import retirement, services, wall
from apps.monitoring.alarms import raising, summary
from apps.monitoring.forms import CameraForm
from apps.monitoring.history import coal_rates
from apps.monitoring.models import IN_USE, Camera, Reading
from ml.labels import FLAME_STATES

LATEST_ALARMS = 10


def _section(camera: Camera) -> tuple[int, str]:
    """The sort order and the heading of the camera's section of the wall."""
    if camera.burner is None:
        return 2, "Fire cameras"
    return (0, f"Burners of mill {camera.burner.mill}") if camera.burner.mill else (1, "Burners")


def wall_page(request: SignedInRequest) -> HttpResponse:
    cameras = sorted(wall.ON_THE_WALL.all(), key=_section)
    sections = [(name, list(members)) for (_, name), members in groupby(cameras, key=_section)]
    retired = Camera.objects.exclude(IN_USE).defer("test_picture")
    return render(request, "monitoring/wall.html", {"sections": sections, "retired": retired})


@never_cache
def wall_data(request: SignedInRequest) -> HttpResponse:
    return JsonResponse({"tiles": wall.tiles(wall.ON_THE_WALL.all())})


def camera(request: SignedInRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Camera, pk=pk)
    refreshing = "HX-Request" in request.headers
    latest = summary.listed().filter(camera=found)[:LATEST_ALARMS]
    active = summary.listed().filter(pk__in=raising.active([found]))
    context = {
        "camera": found,
        "agreement": None if refreshing or found.retired_at else coal_rates.live_agreement(found),
        "classes": [state.label for state in FLAME_STATES],
        "alarms": list(dict.fromkeys([*active, *latest])),
    }
    return render(request, "monitoring/camera.html", context)


@min_role_to_read(Role.ENGINEER)
def edit(request: SignedInRequest, pk: int | None = None) -> HttpResponse:
    edited = get_object_or_404(Camera, IN_USE, pk=pk) if pk else None
    form = CameraForm(request.POST or None, instance=edited)
    if form.is_valid():
        return redirect(services.save_camera(form.save(commit=False), user=request.user))
    return render(request, "monitoring/camera_form.html", {"form": form})


@min_role_to_read(Role.ENGINEER)
def replace(request: SignedInRequest, pk: int) -> HttpResponse:
    old = get_object_or_404(Camera, IN_USE, pk=pk)
    form = CameraForm(request.POST or None, replaces=old)
    if form.is_valid():
        return redirect(retirement.replace_camera(old, form.save(commit=False), user=request.user))
    context = {"form": form, "replaced": old}
    return render(request, "monitoring/camera_form.html", context)


@require_POST
def retire(request: SignedInRequest, pk: int) -> HttpResponse:
    retirement.retire_camera(found := get_object_or_404(Camera, pk=pk), user=request.user)
    return redirect(found)


@require_POST
def toggle_camera(request: SignedInRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Camera, pk=pk)
    found.enabled = "on" in request.POST
    return redirect(services.save_camera(found, user=request.user))


@require_POST
def check_connection(request: SignedInRequest, pk: int) -> HttpResponse:
    return redirect(
        services.start_connection_check(get_object_or_404(Camera, pk=pk), user=request.user)
    )


@require_POST
def trust(request: SignedInRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Camera, pk=pk)
    services.trust_certificate(found, request.POST.get("fingerprint", ""), user=request.user)
    return redirect(services.start_connection_check(found, user=request.user))


@require_POST
def delete(request: SignedInRequest, pk: int) -> HttpResponse:
    services.delete_camera(found := get_object_or_404(Camera, pk=pk), user=request.user)
    messages.success(request, f"The camera {found} has been deleted.")
    return redirect("monitoring:wall")


def live_picture(request: SignedInRequest, pk: int) -> HttpResponse:
    return jpeg_response(get_object_or_404(Reading, pk=pk).picture)


def connection_check_picture(request: SignedInRequest, pk: int) -> HttpResponse:
    return jpeg_response(get_object_or_404(Camera, pk=pk).test_picture)


def jpeg_response(content: bytes | memoryview | None) -> HttpResponse:
    if not content:
        raise Http404
    return HttpResponse(content, content_type="image/jpeg", headers={"Cache-Control": "no-store"})
