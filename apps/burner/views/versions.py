from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedIn
from apps.accounts.refusals import cleaned
from apps.burner import services
from apps.burner.forms import NamesForm
from apps.registry.models import ModelKind, ModelVersion
from ml.burner.recipe import BurnerRecipe
from ml.burner.states import State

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
                (recordings[which]["id"], at) for which, at in details["states"][n]["typical"]
            ],
            "transitions": [details["transitions"][n][other] for other in order],
        }
        for n in order
    ]
    context = {
        "version": found,
        "recipe": BurnerRecipe.from_json(found.settings),
        "states": states,
        "runs": found.burner_runs.select_related("dataset"),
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
    """The same recipe, with the campaign's labels as they are now."""
    found = get_object_or_404(VERSIONS, pk=pk)
    recipe = BurnerRecipe.from_json(found.settings)
    return redirect(
        services.start_training(
            dataset=found.dataset, name=found.name, recipe=recipe, user=request.user
        )
    )
