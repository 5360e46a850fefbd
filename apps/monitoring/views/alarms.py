from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedInRequest, min_role_to_write
from apps.accounts.models import Role
from apps.core.errors import cleaned
from apps.core.pagination import UncountedPage
from apps.monitoring import zones
from apps.monitoring.alarm_pictures import jpeg_with_box
from apps.monitoring.alarms import operator_actions, summary
from apps.monitoring.forms import ShelvingForm
from apps.monitoring.models import Alarm, Shelf
from apps.monitoring.views.cameras import jpeg_response

reviewer_required = min_role_to_write(Role.REVIEWER)


def history(request: SignedInRequest) -> HttpResponse:
    page = UncountedPage(summary.listed(), 50, request.GET.get("page"))
    return render(request, "monitoring/alarms.html", {"page": page})


def banner(request: SignedInRequest) -> HttpResponse:
    """The alarm count and banner alone, polled by pages that have no other live part."""
    return render(request, "monitoring/banner.html")


def alarm(request: SignedInRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Alarm, pk=pk)
    clip, frames = found.clip, []
    if clip and clip.start:
        lead_s = round((found.raised_at - clip.start).total_seconds())
        frames = [(at, abs(at - lead_s), at < lead_s) for at in range(0, clip.seconds, 2)]
    context = {
        "alarm": found,
        "frames": frames,
        "verdicts": operator_actions.verdicts_for(found),
        "offered_mask": zones.mask_offered_by(found),
        "shelf": found.source.shelves.filter(kind=found.kind).first(),
        "events": found.events.select_related("by").prefetch_related("deliveries__destination"),
    }
    return render(request, "monitoring/alarm.html", context)


def alarm_image(request: SignedInRequest, pk: int) -> HttpResponse:
    return jpeg_response(jpeg_with_box(get_object_or_404(Alarm, pk=pk)))


@reviewer_required
@require_POST
def acknowledge(request: SignedInRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Alarm, pk=pk)
    operator_actions.acknowledge(found, repeats="repeats" in request.POST, user=request.user)
    return HttpResponse(status=204) if "HX-Request" in request.headers else redirect(found)


@reviewer_required
@require_POST
def clear(request: SignedInRequest, pk: int) -> HttpResponse:
    operator_actions.clear(found := get_object_or_404(Alarm, pk=pk), user=request.user)
    return redirect(found)


@reviewer_required
@require_POST
def shelve(request: SignedInRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Alarm, pk=pk)
    operator_actions.shelve(found, **cleaned(ShelvingForm(request.POST)), user=request.user)
    return redirect(found)


@reviewer_required
@require_POST
def unshelve(request: SignedInRequest, pk: int) -> HttpResponse:
    operator_actions.unshelve(get_object_or_404(Shelf, pk=pk), user=request.user)
    return redirect("monitoring:alarms")


@reviewer_required
@require_POST
def record_verdict(request: SignedInRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Alarm, pk=pk)
    operator_actions.record_verdict(found, request.POST.get("verdict", ""), user=request.user)
    return redirect(found)
