from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedInRequest
from apps.core.csv_export import csv_download
from apps.datasets.models import CLASS_NAMES, CLASSES
from apps.fire import comparisons, selectors, services, training_samples
from apps.fire.accuracy import on_test_images, picked_test_images_notice
from apps.fire.models import Ablation, Run
from apps.fire.notices import error_bounds, leakage_warnings, precision_checks, time_split_notice
from apps.fire.retraining import plan_retraining
from apps.registry.models import ModelKind, ModelVersion
from apps.registry.pipeline_pages import PipelinePages
from ml.fire.recipe import FireRecipe

PER_PAGE = 10


def version_context(request: SignedInRequest, version: ModelVersion) -> dict[str, Any]:
    return {
        **_scores_today(version),
        **_links_at_training(version),
        "bounds": error_bounds(version),
        "precision_checks": precision_checks(version),
        "leaks": leakage_warnings(version),
        "time_split": time_split_notice(version),
        "sources": training_samples.samples_by_source(version),
        "page": Paginator(training_samples.likely_wrong(version), PER_PAGE).get_page(
            request.GET.get("page")
        ),
        "ablation": version.ablations.first(),
    }


def _scores_today(version: ModelVersion) -> dict[str, Any]:
    if not (accuracy := on_test_images([version]).get(version.pk)):
        return {}
    evaluation = selectors.DecisionCounts(accuracy.run).evaluation(unseen_only=True)
    return {
        "accuracy": accuracy,
        "picked": picked_test_images_notice(accuracy.run.dataset),
        "scores": evaluation and evaluation.summary()["cascade"],
        "cells": accuracy.run.matrix_links(unseen="on"),
    }


def _links_at_training(version: ModelVersion) -> dict[str, Any]:
    """Links to the test images by the labels that they had then, unless that run was deleted."""
    run = Run.objects.filter(version=version, dataset=version.dataset, job=version.job_id).first()
    if run is None:
        return {}
    return {
        "training_run": run,
        "cells_at_training": [
            [f"{run.grid_url}&tested_as={label}&predicted={predicted}" for predicted in CLASSES]
            for label in CLASSES
        ],
    }


def ablation_csv(request: SignedInRequest, pk: int) -> HttpResponseBase:
    ablation = get_object_or_404(Ablation, pk=pk, results__0__has_key="says_fire")
    return csv_download(f"ablation-{pk}.csv", selectors.ablation_csv(ablation))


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
