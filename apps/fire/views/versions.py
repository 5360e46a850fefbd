from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedIn
from apps.datasets.models import CLASS_NAMES
from apps.fire import comparing, lessons, services
from apps.fire.models import Run
from apps.fire.notices import bounds, leaks, speed
from apps.registry.comparing import Comparison
from apps.registry.models import ModelKind, ModelVersion
from ml.fire.recipe import FireRecipe

VERSIONS = ModelVersion.objects.filter(kind=ModelKind.FIRE)
PER_PAGE = 10


def version(request: SignedIn, pk: int) -> HttpResponse:
    found = get_object_or_404(VERSIONS, pk=pk)
    runs = Run.objects.listed().filter(version=found)
    test_run = runs.filter(test_only=True).first()
    context = {
        "version": found,
        "recipe": FireRecipe.from_json(found.settings),
        "bounds": bounds(found),
        "classes": CLASS_NAMES,
        "cells": test_run and test_run.cells(),
        "speed": speed(found),
        "leaks": leaks(found),
        "runs": runs,
        "new_labels": lessons.new_labels(found) if found.dataset else [],
        "page": Paginator(lessons.likely_wrong(found), PER_PAGE).get_page(request.GET.get("page")),
        "ablation": found.ablations.first(),
    }
    return render(request, "fire/version.html", context)


def compare(request: SignedIn, pk: int) -> HttpResponse:
    comparison = Comparison.asked(get_object_or_404(VERSIONS, pk=pk), request.GET)
    if request.method == "POST":
        return redirect(comparison.start(services.COMPARE, user=request.user))
    context = {"outcome": comparing.outcome(comparison), "classes": CLASS_NAMES}
    return render(request, "fire/compare.html", comparison.context() | context)


@require_POST
def ablate(request: SignedIn, pk: int) -> HttpResponse:
    return redirect(services.start_ablation(get_object_or_404(VERSIONS, pk=pk), user=request.user))


@require_POST
def retrain(request: SignedIn, pk: int) -> HttpResponse:
    found = get_object_or_404(VERSIONS, pk=pk)
    return redirect(services.start_retraining(found, user=request.user))
