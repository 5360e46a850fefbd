from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedInRequest
from apps.monitoring import reference_views
from apps.monitoring.models import IN_USE, Camera
from apps.monitoring.view_pictures import ViewPicture, jpeg_of
from apps.monitoring.views.cameras import jpeg_response


def _burner_camera(pk: int) -> Camera:
    return get_object_or_404(Camera, IN_USE, pk=pk, burner__isnull=False)


def compare(request: SignedInRequest, pk: int) -> HttpResponse:
    context = {
        "camera": (camera := _burner_camera(pk)),
        "status": reference_views.status_of(camera),
    }
    return render(request, "monitoring/view.html", context)


def picture(request: SignedInRequest, pk: int, which: str) -> HttpResponse:
    if which not in list(ViewPicture):
        raise Http404
    return jpeg_response(jpeg_of(_burner_camera(pk), ViewPicture(which)))


@require_POST
def accept(request: SignedInRequest, pk: int) -> HttpResponse:
    confirm = "confirm" in request.POST
    reference_views.request_acceptance(_burner_camera(pk), confirm=confirm, user=request.user)
    return redirect("monitoring:view", pk)


@require_POST
def reset(request: SignedInRequest, pk: int) -> HttpResponse:
    reference_views.return_to_training_view(_burner_camera(pk), user=request.user)
    messages.success(request, "The accepted view has been discarded.")
    return redirect("monitoring:view", pk)
