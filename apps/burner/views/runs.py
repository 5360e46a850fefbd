import math
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedInRequest, min_role_to_write
from apps.accounts.models import Role
from apps.burner import services
from apps.burner.current_scores import update_scores, with_current_scores
from apps.burner.forms import LagForm
from apps.burner.models import Run
from apps.burner.review import queue
from apps.burner.state_names import naming_advice
from apps.burner.timeline.plot_data import timeline
from apps.burner.timeline.report_data import report_data
from apps.burner.timeline.tracks import SpanKind
from apps.core.errors import cleaned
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


def current_run(pk: int) -> Run:
    return update_scores([get_object_or_404(Run.objects.listed(), pk=pk)])[0]


def run(request: SignedInRequest, pk: int) -> HttpResponse:
    found = current_run(pk)
    version = found.version
    unchecked = version.details.get("named_by") == "looks" and not hasattr(version, "name_check")
    context = {
        "states": FLAME_STATES,
        "steps": STEPS,
        "naming_advice": naming_advice(version) if unchecked else "",
        "waiting": queue.waiting_in(found.dataset).count(),
        "cells": found.matrix_links(),
        "lag": LagForm(initial={"lag_s": found.dataset.lag_s}),
    }
    return render(request, "burner/run.html", _score_context(found) | context)


def report(request: SignedInRequest, pk: int) -> HttpResponseBase:
    found = with_current_scores(get_object_or_404(Run, pk=pk))
    context = _score_context(found) | report_data(found)
    return reports.report(f"burner-run-{pk}", "burner/report.html", context)


def _score_context(run: Run) -> dict[str, Any]:
    return {
        "run": run,
        "totals": [(state, run.seconds[state.slug]) for state in State],
        "classes": [state.label for state in FLAME_STATES],
        "unlabelled_s": run.scores
        and sum(run.seconds[state.slug] for state in FLAME_STATES)
        - run.scores["with_lag"]["accuracy"]["total"],
    }


def timeline_data(request: SignedInRequest, pk: int) -> HttpResponse:
    shown = cleaned(RangeForm(request.GET))
    return JsonResponse(timeline(current_run(pk), shown["start"] or 0, shown["end"] or math.inf))


@min_role_to_write(Role.REVIEWER)
@require_POST
def set_lag(request: SignedInRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=pk)
    services.set_lag(run.dataset, **cleaned(LagForm(request.POST)), user=request.user)
    messages.success(request, f"The lag of {run.dataset} is saved.")
    return redirect(run)
