import math
from typing import Any

from django import forms
from django.http import HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedInRequest, min_role_to_write
from apps.accounts.models import Role
from apps.burner import services
from apps.burner.forms import LagForm
from apps.burner.models import Run
from apps.burner.timeline.axis import SEVERITY, Bar
from apps.burner.timeline.plot_data import timeline
from apps.burner.timeline.tracks import SpanKind
from apps.core.errors import cleaned
from apps.datasets.models import SpanLabel
from apps.registry import reports
from ml.labels import FLAME_STATES, State

STEPS = (
    (SpanKind.TRANSITION, "Change of state", "q", "w"),
    (SpanKind.UNCERTAIN, "Uncertain span", "a", "s"),
    (SpanKind.DISAGREEMENT, "Disagreement with the log", "z", "x"),
)
"""Each kind of span that a user can jump to, with its keys for previous and next."""


class RangeForm(forms.Form):
    start = forms.FloatField(required=False)
    end = forms.FloatField(required=False)


def run(request: SignedInRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Run.objects.select_related("version", "dataset"), pk=pk)
    context = {
        "states": FLAME_STATES,
        "steps": STEPS,
        "relabelled": SpanLabel.objects.filter(
            recording__dataset=found.dataset, created_at__gt=found.scored_at
        ).exists(),
        "cells": found.matrix_links(),
        "lag": LagForm(initial={"lag_s": found.lag_s}),
    }
    return render(request, "burner/run.html", _score_context(found) | context)


def report(request: SignedInRequest, pk: int) -> HttpResponseBase:
    found = get_object_or_404(Run, pk=pk)
    drawn = timeline(found)
    lanes = [
        (
            title,
            [(State(state), start, end - start) for state, start, end in _most_severe_last(bars)],
        )
        for name, title in (("model", "Model"), ("log", "From the log"), ("people", "Labels"))
        if (bars := drawn["lanes"][name])
    ]
    context = _score_context(found) | {"axis": drawn["axis"], "lanes": lanes}
    return reports.report(f"burner-run-{pk}", "burner/report.html", context)


def _score_context(run: Run) -> dict[str, Any]:
    return {
        "run": run,
        "totals": [(state, run.seconds[state.slug]) for state in State],
        "classes": [state.label for state in FLAME_STATES],
    }


def _most_severe_last(bars: list[Bar]) -> list[Bar]:
    return sorted(bars, key=lambda bar: SEVERITY.index(bar[0]))


def timeline_data(request: SignedInRequest, pk: int) -> HttpResponse:
    shown = cleaned(RangeForm(request.GET))
    run = get_object_or_404(Run, pk=pk)
    return JsonResponse(timeline(run, shown["start"] or 0, shown["end"] or math.inf))


@min_role_to_write(Role.REVIEWER)
@require_POST
def score(request: SignedInRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=pk)
    return redirect(
        services.start_scoring(run, **cleaned(LagForm(request.POST)), user=request.user)
    )
