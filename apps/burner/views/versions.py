from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedIn
from apps.accounts.refusals import cleaned
from apps.burner import comparing, services
from apps.burner.forms import NamesForm
from apps.burner.models import Run
from apps.datasets.logs import require_usable
from apps.datasets.models import Dataset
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
        "runs": Run.objects.listed().filter(version=found),
    }
    return render(request, "burner/version.html", context)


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
        require_usable(get_object_or_404(Dataset, pk=comparison.query.get("dataset")))
        return redirect(comparison.start(services.COMPARE, user=request.user))
    context = {
        "outcome": comparing.outcome(comparison),
        "classes": [state.label for state in FLAME_STATES],
    }
    return render(request, "burner/compare.html", comparison.context() | context)
