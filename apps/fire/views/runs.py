from typing import Any

from django.db.models import Count, Q
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedInRequest, min_role_to_write
from apps.accounts.models import Role
from apps.core.errors import cleaned
from apps.datasets.media_views import cache_for_an_hour, jpeg
from apps.datasets.models import CLASS_NAMES
from apps.fire import selectors, services
from apps.fire.accuracy import picked_test_images_notice
from apps.fire.forms import AlphaForm
from apps.fire.models import Decision, Explanation, Run
from apps.fire.notices import error_bounds
from apps.fire.review import queue
from apps.fire.review.grid import NETWORKS
from apps.fire.spot_checks import spot_check_error
from apps.fire.views.pictures import picture_context
from apps.registry import reports
from ml.fire.evaluation.scoring import PAPER_ALPHAS
from ml.fire.inference.three_way import Domain
from ml.labels import Label
from ml.readers.images import read_image

SHOWN = 15
STAGES = ("cascade", "first_stage", "second_stage")
HEAT_MAP_TITLES = {
    "first_heat": "Where ResNet34 looked",
    "second_heat": "Where DualArchClassNet looked",
    "early": "DualArchClassNet's early features",
    "enhanced": "DualArchClassNet's enhanced features",
    "fire": "The evidence of fire",
    "smoke": "The evidence of smoke",
}


def run(request: SignedInRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Run.objects.listed(), pk=pk)
    context = {
        "videos": selectors.videos(found),
        "detections": selectors.detections(found).select_related("picture")[:SHOWN],
        "found": found.decisions.aggregate(
            fire=Count("pk", filter=Q(label=Label.FIRE)), smoke=Count("pk", filter=Q(smoke=True))
        ),
        "waiting": queue.waiting(found.dataset, request.user),
        "doubtful": found.decisions.filter(domain=Domain.BOUNDARY)
        .select_related("picture")
        .order_by("-review_priority")[:SHOWN],
    }
    return render(request, "fire/run.html", _score_context(found, links=True) | context)


def report(request: SignedInRequest, pk: int) -> HttpResponseBase:
    found = get_object_or_404(Run, pk=pk)
    wrong = selectors.mistakes(found).select_related("picture__stored")[: 2 * SHOWN]
    context = {
        "bounds": error_bounds(found.version),
        "mistakes": [(each, reports.embedded(each.picture.example.read(280))) for each in wrong],
    }
    return reports.report(
        f"fire-run-{pk}", "fire/report.html", _score_context(found, links=False) | context
    )


def _score_context(run: Run, *, links: bool) -> dict[str, Any]:
    decision_counts = selectors.DecisionCounts(run, PAPER_ALPHAS)
    counts, evaluation = decision_counts.counts(), decision_counts.evaluation()
    scores = evaluation.summary() if evaluation else {}
    return {
        "run": run,
        "links": links,
        "counts": counts,
        "scores": scores,
        "accuracy": decision_counts.accuracy(),
        "picked": run.test_only and picked_test_images_notice(run.dataset),
        "audit": spot_check_error(run),
        "domains": [(d.value, counts[d], scores.get("domains", {}).get(d)) for d in Domain],
        "networks": [
            (NETWORKS[score], scores[name], links and run.matrix_links(score * (name != "cascade")))
            for name, score in zip(STAGES, NETWORKS, strict=True)
            if scores.get(name)
        ],
        "classes": CLASS_NAMES,
        "smoke_scores": selectors.smoke_scores(run),
        "smoke_classes": ["Smoke", "No smoke"],
        "smoke_cells": links
        and [
            [f"{run.grid_url}&smoke={given}&predicted_smoke={said}" for said in ("true", "false")]
            for given in ("true", "false")
        ],
        "alphas": [evaluation.at_alpha(alpha) for alpha in PAPER_ALPHAS] if evaluation else [],
    }


def at_alpha(request: SignedInRequest, pk: int) -> HttpResponse:
    alpha = cleaned(AlphaForm(request.GET))["alpha"]
    if not (
        evaluation := selectors.DecisionCounts(get_object_or_404(Run, pk=pk), [alpha]).evaluation()
    ):
        raise Http404
    return render(request, "fire/_alpha.html", {"row": evaluation.at_alpha(alpha)})


def decision(request: SignedInRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Decision.objects.select_related("picture", "run"), pk=pk)
    context = {
        "decision": found,
        "chances": found.chances(found.run.method),
        "maps": [(HEAT_MAP_TITLES[each.kind], each.pk) for each in found.explanations.all()],
        **picture_context(found.picture, request.user, found.boxes),
    }
    return render(request, "fire/decision.html", context)


@min_role_to_write(Role.REVIEWER)
@require_POST
def explain(request: SignedInRequest, pk: int) -> HttpResponse:
    return redirect(
        services.start_explanation(get_object_or_404(Decision, pk=pk), user=request.user)
    )


@cache_for_an_hour
def heat_map(request: SignedInRequest, pk: int) -> HttpResponse:
    return jpeg(read_image(get_object_or_404(Explanation, pk=pk).image.path))
