from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedIn
from apps.accounts.refusals import cleaned
from apps.burner import comparing, services
from apps.burner.forms import NamesForm
from apps.burner.models import Run
from apps.datasets.logs import require_usable
from apps.datasets.models import SpanLabel
from apps.registry.comparing import Comparison
from apps.registry.models import ModelKind, ModelVersion
from ml.burner.recipe import BurnerRecipe
from ml.burner.states import FLAME_STATES, State

VERSIONS = ModelVersion.objects.filter(kind=ModelKind.BURNER)


def version(request: SignedIn, pk: int) -> HttpResponse:
    found = get_object_or_404(VERSIONS, pk=pk)
    details, recordings = found.details, found.data["recordings"]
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
                if found.dataset
            ],
            "transitions": [details["transitions"][n][other] for other in order],
        }
        for n in order
    ]
    context = {
        "version": found,
        "recipe": BurnerRecipe.from_json(found.settings),
        "states": states,
        "new_labels": _new_labels(found),
        "runs": Run.objects.listed().filter(version=found),
    }
    return render(request, "burner/version.html", context)


def _new_labels(version: ModelVersion) -> list[tuple[int, str, int]]:
    """For each of the burner's campaigns, how many spans were labelled after this version."""
    spans = SpanLabel.objects.filter(
        recording__dataset__burner=version.burner or 0, created_at__gt=version.created_at
    )
    by_campaign = spans.values_list("recording__dataset", "recording__dataset__name")
    return list(by_campaign.annotate(Count("pk")).order_by())


@require_POST
def name_states(request: SignedIn, pk: int) -> HttpResponse:
    found = get_object_or_404(VERSIONS, pk=pk)
    names = cleaned(NamesForm(found.details["names"], request.POST))
    if job := services.name_states(found, list(names.values()), user=request.user):
        return redirect(job)
    messages.success(request, "The names are confirmed.")
    return redirect(found)


@require_POST
def retrain(request: SignedIn, pk: int) -> HttpResponse:
    found = get_object_or_404(VERSIONS, pk=pk)
    return redirect(services.start_retraining(found, user=request.user))


def compare(request: SignedIn, pk: int) -> HttpResponse:
    comparison = Comparison.asked(get_object_or_404(VERSIONS, pk=pk), request.GET)
    if request.method == "POST":
        if comparison.dataset:
            require_usable(comparison.dataset)
        return redirect(comparison.start(services.COMPARE, user=request.user))
    context = {
        "outcome": comparing.outcome(comparison),
        "classes": [state.label for state in FLAME_STATES],
    }
    return render(request, "burner/compare.html", comparison.context() | context)
