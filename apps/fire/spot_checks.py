"""A run's spot checks: marking them, and counting the errors that they found."""

import random
from collections.abc import Sequence
from typing import Any

from django.db.models import Count, F, Q, QuerySet

from apps.datasets.models import CLASSES
from apps.fire.models import Decision, Run
from ml.fire.evaluation.spot_checks import draw_spot_checks
from ml.fire.inference.three_way import Domain
from ml.metrics import proportion

SPOT_CHECKED = Q(audit__in=[True])  # SQLite uses no index for a bare boolean


def choose_spot_checks(run: Run, decisions: Sequence[Decision]) -> None:
    """Mark a random sample of the confident decisions, to be asked in the order of the draw."""
    confident = {
        number: decision.picture.record
        for number, decision in enumerate(decisions)
        if decision.domain != Domain.BOUNDARY
    }
    drawn = draw_spot_checks(confident, model=run.version.bundle_id)
    for place, number in enumerate(drawn, 1):
        decisions[number].audit = True
        decisions[number].review_priority = 1 - place / (len(drawn) + 1)


def mark_as_spot_check(decision: Decision) -> None:
    """A camera's frame is asked at a random place, so those answered are a random sample."""
    decision.audit, decision.review_priority = True, random.random()


def spot_checks_of(runs: Sequence[Run]) -> QuerySet[Decision]:
    """In the order in which they were drawn."""
    return Decision.objects.filter(SPOT_CHECKED, run__in=runs).order_by("-review_priority", "-pk")


def spot_check_numbers(run: Run) -> dict[int, int]:
    """For the id of each picture that is a spot check, its place in the draw, from 1."""
    pictures = spot_checks_of([run]).values_list("picture", flat=True)
    return {picture: number for number, picture in enumerate(pictures, 1)}


def spot_check_errors(runs: QuerySet[Run]) -> dict[int, dict[str, Any]]:
    """For each version, how often a decision that it took without a person is wrong."""
    checked = Decision.objects.filter(
        SPOT_CHECKED, run__in=runs, trained_on=False, picture__label__in=CLASSES
    )
    wrong = Count("picture", distinct=True, filter=~Q(label=F("picture__label")))
    rows = (
        checked.values_list("run__version")
        .annotate(wrong=wrong, total=Count("picture", distinct=True))
        .order_by()
    )
    return {version: proportion(*counts) for version, *counts in rows}


def spot_check_error(run: Run) -> dict[str, Any]:
    return spot_check_errors(Run.objects.filter(pk=run.pk)).get(run.version_id, proportion(0, 0))
