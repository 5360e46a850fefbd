from itertools import product
from typing import Any

from django import forms
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedInRequest
from apps.burner import services
from apps.burner.forms import BurnerTrainingForm
from apps.burner.models import Study, StudyKind, matrix_links
from apps.core import deletion
from apps.core.csv_export import csv_download, csv_lines
from apps.core.errors import cleaned
from apps.datasets.media_views import cache_for_an_hour, jpeg
from apps.registry.services import RESERVED_TO_SPACES
from ml.burner.recipe import BurnerMethod, BurnerRecipe
from ml.labels import FLAME_STATES
from ml.readers.images import read_image


class ChoiceForm(forms.Form):
    method = BurnerTrainingForm.base_fields["method"]


def study(request: SignedInRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Study, pk=pk)
    if found.kind == StudyKind.LATENT_SIZES:
        return render(request, "burner/latent_sizes.html", {"study": found})
    trials = {
        name: _labelled(found, found.results[name])
        for name in ("training", "test")
        if name in found.results
    }
    context = {
        "study": found,
        "trials": trials,
        "shown": trials.get("test", trials["training"]),
        "classes": [state.label for state in FLAME_STATES],
    }
    return render(request, "burner/comparison.html", context)


def _labelled(study: Study, trial: dict[str, Any]) -> dict[str, Any]:
    methods = [
        row
        | {
            "label": BurnerMethod(row["method"]).label,
            "cells": matrix_links(reverse("burner:study-cell", args=[study.pk, row["method"]])),
        }
        for row in trial["methods"]
    ]
    return {"lag_s": study.results["lag_s"]} | trial | {"methods": methods}


def matrices_csv(request: SignedInRequest, pk: int) -> HttpResponseBase:
    """The counts behind each figure of a comparison of methods."""
    results = get_object_or_404(Study, pk=pk, kind=StudyKind.METHODS).results
    columns = ("video", "method", "scoring", "label", "state", "seconds")
    rows = (
        (
            video,
            row["method"],
            scoring,
            label.slug,
            state.slug,
            row["scores"][scoring]["matrix"][label][state],
        )
        for video in ("training", "test")
        for row in results.get(video, {}).get("methods", ())
        if row["scores"]
        for scoring, label, state in product(("with_lag", "papers_way"), FLAME_STATES, FLAME_STATES)
    )
    lines = csv_lines(columns, (dict(zip(columns, row, strict=True)) for row in rows))
    return csv_download(f"study-{pk}.csv", lines)


@cache_for_an_hour
def sheet(request: SignedInRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Study, pk=pk, sheet__isnull=False)
    assert found.sheet is not None
    return jpeg(read_image(found.sheet.path))


@require_POST
def keep_method(request: SignedInRequest, pk: int) -> HttpResponse:
    """The study's networks are in the cache, so only the state model is fitted again."""
    found = get_object_or_404(Study, pk=pk)
    chosen = cleaned(ChoiceForm(request.POST)) | {"lag_s": found.results.get("lag_s")}
    recipe = BurnerRecipe.from_json(found.recipe | chosen)
    name = f"{str(found.dataset.burner)[:80]} {recipe.method}".translate(RESERVED_TO_SPACES)
    return redirect(
        services.start_training(dataset=found.dataset, name=name, recipe=recipe, user=request.user)
    )


@require_POST
def delete(request: SignedInRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Study, pk=pk)
    deletion.delete(found, user=request.user)
    return redirect(found.dataset)
