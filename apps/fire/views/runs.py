from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedIn, changed_by
from apps.accounts.models import Role
from apps.accounts.refusals import cleaned
from apps.datasets.media import for_an_hour, jpeg
from apps.datasets.models import CLASS_NAMES
from apps.fire import selectors, services
from apps.fire.forms import AlphaForm
from apps.fire.models import Decision, Explanation, Run
from ml.fire.scoring import PAPER_ALPHAS
from ml.fire.three_way import Domain
from ml.readers.images import read_image

PER_PAGE = 30
NETWORKS = {
    "cascade": "The cascade",
    "first_stage": "ResNet34 alone",
    "second_stage": "DualArchClassNet alone",
}
SIGHTS = {
    "first_heat": "Where ResNet34 looked",
    "second_heat": "Where DualArchClassNet looked",
    "early": "DualArchClassNet's early features",
    "enhanced": "DualArchClassNet's enhanced features",
}


def run(request: SignedIn, pk: int) -> HttpResponse:
    found = get_object_or_404(Run.objects.select_related("version", "dataset"), pk=pk)
    view = request.GET.get("view", "") if request.GET.get("view") in selectors.VIEWS else "boundary"
    counts, evaluation = selectors.counts(found), selectors.evaluation(found)
    scores = evaluation.summary() if evaluation else {}
    context = {
        "run": found,
        "counts": counts,
        "scores": scores,
        "domains": [(d.value, counts[d], scores.get("domains", {}).get(d)) for d in Domain],
        "networks": [(title, scores[name]) for name, title in NETWORKS.items() if scores.get(name)],
        "classes": CLASS_NAMES,
        "alphas": [evaluation.at_alpha(alpha) for alpha in PAPER_ALPHAS] if evaluation else [],
        "videos": selectors.videos(found),
        "view": view,
        "tabs": [(name, title, counts[name]) for name, (title, _) in selectors.VIEWS.items()],
        "page": Paginator(selectors.in_view(found, view), PER_PAGE).get_page(
            request.GET.get("page")
        ),
    }
    return render(request, "fire/run.html", context)


def at_alpha(request: SignedIn, pk: int) -> HttpResponse:
    if not (evaluation := selectors.evaluation(get_object_or_404(Run, pk=pk))):
        raise Http404
    row = evaluation.at_alpha(cleaned(AlphaForm(request.GET))["alpha"])
    return render(request, "fire/_alpha.html", {"row": row})


def decision(request: SignedIn, pk: int) -> HttpResponse:
    found = get_object_or_404(Decision.objects.select_related("picture", "run"), pk=pk)
    context = {
        "decision": found,
        "sights": [(SIGHTS[each.sight], each.pk) for each in found.explanations.all()],
        "history": found.picture.label_history.select_related("author"),
    }
    return render(request, "fire/decision.html", context)


@changed_by(Role.REVIEWER)
@require_POST
def explain(request: SignedIn, pk: int) -> HttpResponse:
    return redirect(
        services.start_explanation(get_object_or_404(Decision, pk=pk), user=request.user)
    )


@for_an_hour
def sight(request: SignedIn, pk: int) -> HttpResponse:
    return jpeg(read_image(get_object_or_404(Explanation, pk=pk).image.path))
