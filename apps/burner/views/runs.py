import math

from django import forms
from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedIn, changed_by
from apps.accounts.models import Role
from apps.accounts.refusals import cleaned
from apps.burner import services
from apps.burner.forms import LagForm
from apps.burner.models import Run
from apps.burner.timeline import timeline
from ml.burner.states import FLAME_STATES, State


class RangeForm(forms.Form):
    start = forms.FloatField(required=False)
    end = forms.FloatField(required=False)


def run(request: SignedIn, pk: int) -> HttpResponse:
    found = get_object_or_404(Run.objects.select_related("version", "dataset"), pk=pk)
    context = {
        "run": found,
        "totals": [(state, found.seconds[state.slug]) for state in State],
        "states": FLAME_STATES,
        "classes": [state.label for state in FLAME_STATES],
        "lag": LagForm(initial={"lag_s": found.lag_s}),
    }
    return render(request, "burner/run.html", context)


def timeline_data(request: SignedIn, pk: int) -> HttpResponse:
    shown = cleaned(RangeForm(request.GET))
    run = get_object_or_404(Run, pk=pk)
    return JsonResponse(timeline(run, shown["start"] or 0, shown["end"] or math.inf))


@changed_by(Role.REVIEWER)
@require_POST
def score(request: SignedIn, pk: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=pk)
    return redirect(
        services.start_scoring(run, **cleaned(LagForm(request.POST)), user=request.user)
    )
