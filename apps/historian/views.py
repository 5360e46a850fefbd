from datetime import datetime, timedelta

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedInRequest, min_role_to_write
from apps.accounts.models import Role
from apps.datasets.models import Recording
from apps.historian import services
from apps.historian.certificates import services as certificates
from apps.historian.models import OpcUaServer
from apps.historian.tags import all_tags
from apps.jobs.heartbeat import running_services
from apps.plant.models import Burner, Site
from apps.registry.promotion import alias_of
from ml.errors import InputError

TO_THE_SECOND = forms.DateTimeInput({"type": "datetime-local", "step": "1"}, "%Y-%m-%dT%H:%M:%S")


class ReprocessingForm(forms.Form):
    start = forms.DateTimeField(label="From", widget=TO_THE_SECOND)
    end = forms.DateTimeField(label="Until", widget=TO_THE_SECOND)
    replace_live = forms.BooleanField(label="Also replace the live camera's states", required=False)
    withdraw = forms.BooleanField(
        label="Withdraw uploaded or replayed states that have no video",
        required=False,
    )


def reprocess(request: SignedInRequest, pk: int) -> HttpResponse:
    burner = get_object_or_404(Burner, pk=pk)
    form = ReprocessingForm(
        request.POST or None, initial=_range_of(request.GET.get("campaign", ""))
    )
    if form.is_valid():
        given = dict(form.cleaned_data)
        given |= {f"{edge}_s": int(given.pop(edge).timestamp()) for edge in ("start", "end")}
        try:
            return redirect(services.start_reprocessing(burner=burner, **given, user=request.user))
        except InputError as error:
            form.add_error(None, str(error))
    context = {
        "burner": burner,
        "alias": alias_of(burner),
        "form": form,
        "time_zone": Site.current().time_zone,
    }
    return render(request, "historian/reprocess.html", context)


def historians(request: SignedInRequest) -> HttpResponse:
    context = {
        "opcua": certificates.status(),
        "running": running_services().filter(role=OpcUaServer.ROLE).exists(),
        "tag_count": len(all_tags()),
    }
    return render(request, "historian/historians.html", context)


@min_role_to_write(Role.ADMINISTRATOR)
@require_POST
def renew_certificate(request: SignedInRequest) -> HttpResponse:
    certificates.renew(replaces=request.POST.get("replaces", ""), user=request.user)
    messages.success(request, "The certificate is renewed. Tell every OPC UA client to trust it.")
    return redirect("historian:historians")


def _range_of(campaign: str) -> dict[str, datetime]:
    known = campaign.isdecimal() and len(campaign) < 19
    dated = list(
        Recording.objects.filter(dataset=int(campaign) if known else 0).exclude(start=None)
    )
    ends = [each.start + timedelta(seconds=each.seconds) for each in dated if each.start]
    return {"start": dated[0].start, "end": max(ends)} if dated and dated[0].start else {}
