from typing import Any

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedInRequest
from apps.burner import comparisons, services
from apps.burner.current_scores import update_scores
from apps.burner.forms import NamesForm
from apps.burner.models import Run, matrix_links
from apps.burner.retraining import plan_retraining
from apps.burner.state_names import RETRAIN_INSTEAD, imitated_states, saw_one_state
from apps.burner.training_data import TrainingData
from apps.core.batching import ids_in
from apps.core.csv_export import csv_download, csv_lines
from apps.core.errors import cleaned
from apps.datasets.models import Recording
from apps.registry.models import ModelKind, ModelVersion
from apps.registry.pipeline_pages import PipelinePages
from ml.burner.recipe import BurnerRecipe
from ml.labels import FLAME_STATES, State


def version_context(request: SignedInRequest, version: ModelVersion) -> dict[str, Any]:
    details, data, present = version.details, TrainingData.of(version), present_recordings(version)
    form, names = NamesForm(version), list(map(State, details["names"]))
    order = sorted(range(len(names)), key=names.__getitem__)
    states = [
        details["states"][n]
        | {
            "name": names[n],
            "field": form[f"state_{n}"] if f"state_{n}" in form.fields else None,
            "imitated": n in imitated_states(version),
            "frames": [
                (data.recordings[which].id, at)
                for which, at in details["states"][n]["typical"]
                if data.recordings[which].id in present
            ],
            "transitions": [details["transitions"][n][other] for other in order],
        }
        for n in order
    ]
    return {
        "states": states,
        "can_rename": bool(form.fields),
        "one_state": saw_one_state(version),
        "retrain_instead": RETRAIN_INSTEAD,
        "campaigns": [
            (data.campaigns[each["campaign"]], each) for each in details.get("campaigns", ())
        ],
        "cells": any(each.counted for each in data.recordings)
        and matrix_links(reverse("burner:training-cell", args=[version.pk])),
        "runs": update_scores(Run.objects.listed().filter(version=version)),
    }


def present_recordings(version: ModelVersion) -> set[int]:
    """The ids of its training recordings that this installation still has."""
    ids = [each["id"] for each in version.data["recordings"] if version.dataset_id]
    return set(Recording.objects.filter(ids_in(ids)).values_list("pk", flat=True))


def counted_csv(request: SignedInRequest, pk: int) -> HttpResponseBase:
    """What a version's scores at training counted."""
    data = TrainingData.of(PAGES.get_version(pk))
    columns = ("campaign", "file", "start_s", "end_s", "label", "state")
    rows = (
        (
            data.campaigns[each.campaign].name,
            each.name,
            start_s,
            end_s,
            State(label).slug,
            State(state).slug,
        )
        for each in data.recordings
        for start_s, end_s, label, state in each.counted or ()
    )
    lines = csv_lines(columns, (dict(zip(columns, row, strict=True)) for row in rows))
    return csv_download(f"burner-training-{pk}.csv", lines)


@require_POST
def name_states(request: SignedInRequest, pk: int) -> HttpResponse:
    version = PAGES.get_version(pk)
    names = list(cleaned(NamesForm(version, request.POST)).values()) or version.details["names"]
    if job := services.name_states(version, names, user=request.user):
        return redirect(job)
    messages.success(request, "The names are confirmed.")
    return redirect(version)


PAGES = PipelinePages(
    kind=ModelKind.BURNER,
    recipe_class=BurnerRecipe,
    class_names=[state.label for state in FLAME_STATES],
    runs=Run.objects.listed(),
    version_context=version_context,
    comparison_outcome=comparisons.outcome,
    comparison_csv=comparisons.as_csv,
    plan_retraining=plan_retraining,
    start_comparison=services.start_comparison,
)
