from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedIn
from apps.datasets.models import CLASS_NAMES
from apps.fire import services
from apps.fire.notices import bounds, leaks
from apps.registry.models import ModelKind, ModelVersion
from ml.fire.recipe import FireRecipe

VERSIONS = ModelVersion.objects.filter(kind=ModelKind.FIRE)


def version(request: SignedIn, pk: int) -> HttpResponse:
    found = get_object_or_404(VERSIONS, pk=pk)
    context = {
        "version": found,
        "recipe": FireRecipe.from_json(found.settings),
        "bounds": bounds(found),
        "classes": CLASS_NAMES,
        "leaks": leaks(found),
        "runs": found.fire_runs.select_related("dataset"),
        "ablation": found.ablations.first(),
    }
    return render(request, "fire/version.html", context)


@require_POST
def ablate(request: SignedIn, pk: int) -> HttpResponse:
    return redirect(services.start_ablation(get_object_or_404(VERSIONS, pk=pk), user=request.user))


@require_POST
def retrain(request: SignedIn, pk: int) -> HttpResponse:
    """The same recipe, with the set's labels as they are now."""
    found = get_object_or_404(VERSIONS, pk=pk)
    recipe = FireRecipe.from_json(found.settings)
    return redirect(
        services.start_training(
            dataset=found.dataset, name=found.name, recipe=recipe, user=request.user
        )
    )
