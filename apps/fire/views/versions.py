from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedInRequest
from apps.datasets.models import CLASS_NAMES
from apps.fire import comparisons, services, training_samples
from apps.fire.models import Run
from apps.fire.notices import error_bounds, leakage_warnings, precision_checks
from apps.fire.retraining import plan_retraining
from apps.registry.models import ModelKind, ModelVersion
from apps.registry.pipeline_pages import PipelinePages
from ml.fire.recipe import FireRecipe

PER_PAGE = 10


def version_context(request: SignedInRequest, version: ModelVersion) -> dict[str, Any]:
    test_run = Run.objects.filter(version=version, test_only=True).first()
    return {
        "bounds": error_bounds(version),
        "cells": test_run and test_run.matrix_links(),
        "precision_checks": precision_checks(version),
        "leaks": leakage_warnings(version),
        "new_labels": training_samples.new_labels(version) if version.dataset else [],
        "page": Paginator(training_samples.likely_wrong(version), PER_PAGE).get_page(
            request.GET.get("page")
        ),
        "ablation": version.ablations.first(),
    }


@require_POST
def ablate(request: SignedInRequest, pk: int) -> HttpResponse:
    return redirect(services.start_ablation(PAGES.get_version(pk), user=request.user))


PAGES = PipelinePages(
    kind=ModelKind.FIRE,
    recipe_class=FireRecipe,
    class_names=CLASS_NAMES,
    runs=Run.objects.listed(),
    version_context=version_context,
    comparison_outcome=comparisons.outcome,
    comparison_csv=comparisons.as_csv,
    plan_retraining=plan_retraining,
    start_comparison=services.start_comparison,
)
