from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedIn, changed_by
from apps.accounts.models import Role
from apps.accounts.paging import UncountedPage
from apps.accounts.refusals import cleaned
from apps.monitoring import alarms
from apps.monitoring.forms import ShelvingForm
from apps.monitoring.models import Alarm, Shelf
from apps.monitoring.views.cameras import kept_jpeg

by_an_operator = changed_by(Role.REVIEWER)


def history(request: SignedIn) -> HttpResponse:
    rows = Alarm.objects.select_related("camera").defer("still", "camera__test_picture")
    context = {
        "standing": alarms.standing().select_related("camera")[:50],
        "shelves": Shelf.objects.select_related("camera"),
        "page": UncountedPage(rows, 50, request.GET.get("page")),
    }
    return render(request, "monitoring/alarms.html", context)


def alarm(request: SignedIn, pk: int) -> HttpResponse:
    found = get_object_or_404(Alarm, pk=pk)
    clip, frames = found.clip, []
    if clip and clip.start:
        lead_s = round((found.raised_at - clip.start).total_seconds())
        frames = [(at, abs(at - lead_s), at < lead_s) for at in range(0, clip.seconds, 2)]
    context = {
        "alarm": found,
        "frames": frames,
        "verdicts": alarms.verdicts_for(found),
        "shelf": found.camera.shelves.filter(kind=found.kind).first(),
        "events": found.events.select_related("by").prefetch_related("deliveries__destination"),
    }
    return render(request, "monitoring/alarm.html", context)


def still(request: SignedIn, pk: int) -> HttpResponse:
    return kept_jpeg(get_object_or_404(Alarm, pk=pk).still)


@by_an_operator
@require_POST
def acknowledge(request: SignedIn, pk: int) -> HttpResponse:
    alarms.acknowledge(found := get_object_or_404(Alarm, pk=pk), user=request.user)
    return redirect("monitoring:alarms" if "from_list" in request.POST else found)


@by_an_operator
@require_POST
def clear(request: SignedIn, pk: int) -> HttpResponse:
    alarms.clear(found := get_object_or_404(Alarm, pk=pk), user=request.user)
    return redirect(found)


@by_an_operator
@require_POST
def shelve(request: SignedIn, pk: int) -> HttpResponse:
    found = get_object_or_404(Alarm, pk=pk)
    alarms.shelve(found, **cleaned(ShelvingForm(request.POST)), user=request.user)
    return redirect(found)


@by_an_operator
@require_POST
def unshelve(request: SignedIn, pk: int) -> HttpResponse:
    alarms.unshelve(get_object_or_404(Shelf, pk=pk), user=request.user)
    return redirect("monitoring:alarms")


@by_an_operator
@require_POST
def judge(request: SignedIn, pk: int) -> HttpResponse:
    found = get_object_or_404(Alarm, pk=pk)
    alarms.judge(found, request.POST.get("verdict", ""), user=request.user)
    return redirect(found)
