from typing import Any

from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedInRequest
from apps.burner import comparisons, services
from apps.burner.forms import NamesForm
from apps.burner.models import Run
from apps.burner.retraining import plan_retraining
from apps.core.errors import cleaned
from apps.datasets.models import SpanLabel
from apps.registry.models import ModelKind, ModelVersion
from apps.registry.pipeline_pages import PipelinePages
from ml.burner.recipe import BurnerRecipe
from ml.labels import FLAME_STATES, State


def version_context(request: SignedInRequest, version: ModelVersion) -> dict[str, Any]:
    details, recordings = version.details, version.data["recordings"]
    form, names = NamesForm(details["names"]), list(map(State, details["names"]))
    order = sorted(range(len(names)), key=names.__getitem__)
    states = [
        details["states"][n]
        | {
            "name": names[n],
            "field": form[f"state_{n}"],
            "frames": [
                (recordings[which]["id"], at)
                for which, at in details["states"][n]["typical"]
                if version.dataset
            ],
            "transitions": [details["transitions"][n][other] for other in order],
        }
        for n in order
    ]
    return {
        "states": states,
        "new_labels": _new_labels(version),
    }


def _new_labels(version: ModelVersion) -> list[tuple[int, str, int]]:
    """For each of the burner's campaigns, how many spans were labelled after this version."""
    spans = SpanLabel.objects.filter(
        recording__dataset__burner=version.burner or 0, created_at__gt=version.created_at
    )
    by_campaign = spans.values_list("recording__dataset", "recording__dataset__name")
    return list(by_campaign.annotate(Count("pk")).order_by())


@require_POST
def name_states(request: SignedInRequest, pk: int) -> HttpResponse:
    version = PAGES.get_version(pk)
    names = cleaned(NamesForm(version.details["names"], request.POST))
    if job := services.name_states(version, list(names.values()), user=request.user):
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
