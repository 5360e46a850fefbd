"""The review queue of an image set or a camera: which pictures wait for a person.

A picture waits if it has no label, and its latest decision is in the boundary domain or is a spot
check. The runs that test or compare versions do not count.
"""

from collections import Counter
from collections.abc import Sequence

from django.db.models import Count, Exists, Max, OuterRef, Q, QuerySet

from apps.accounts.models import User
from apps.datasets.models import Dataset, Vote
from apps.fire.models import Decision, Run
from apps.fire.services import COMPARE
from apps.fire.spot_checks import SPOT_CHECKED
from ml.fire.inference.three_way import Domain

OPEN = Q(picture__label="", picture__disputed=False)
BOUNDARY = Q(domain=Domain.BOUNDARY)
CONFIDENT = ~BOUNDARY & Q(audit=False)


def waiting(dataset: Dataset, user: User | None = None, *, everything: bool = False) -> int:
    """How many pictures wait, leaving out those that the user has voted on."""
    return _count(current_runs(dataset), user, everything=everything).total()


def queues(user: User) -> list[tuple[Dataset, int]]:
    """Each set or camera with pictures that wait for this user, and their number."""
    runs, totals = current_runs(), Counter[Dataset]()
    counts = _count(runs, user)
    for run in runs:
        totals[run.dataset] += counts[run.pk]
    return [(dataset, total) for dataset, total in totals.items() if total]


def current_runs(dataset: Dataset | None = None) -> list[Run]:
    """The runs that hold the latest decisions, newest first.

    A classification decides a whole set, and so replaces the one before. A camera has a run for
    each version that has watched it, and each holds different frames.
    """
    runs = Run.objects.filter(test_only=False).exclude(job__kind=COMPARE.name)
    if dataset:
        runs = runs.filter(dataset=dataset)
    latest = runs.values("dataset").annotate(latest=Max("pk")).values("latest")
    return list(
        runs.filter(Q(pk__in=latest) | Q(dataset__kept_live=True)).select_related("dataset")
    )


def open_decisions(runs: Sequence[Run], user: User | None) -> QuerySet[Decision]:
    """The latest decision on each picture with no label, no conflict and no vote by the user."""
    decisions = Decision.objects.filter(OPEN, run__in=runs)
    if of_cameras := [run for run in runs if run.dataset.kept_live]:
        later = Decision.objects.filter(
            run__in=of_cameras, picture=OuterRef("picture"), pk__gt=OuterRef("pk")
        )
        decisions = decisions.exclude(Q(run__in=of_cameras) & Exists(later))
    if user and (voted_on := _under_double_review(runs)):
        own = Vote.objects.standing().filter(picture=OuterRef("picture"), reviewer=user)
        decisions = decisions.exclude(Q(run__in=voted_on) & Exists(own))
    return decisions


def parts(runs: Sequence[Run], *, everything: bool) -> list[Q]:
    """Which open decisions wait, besides spot checks. Each part uses an index, and none overlap.

    Under double review, the frames that raised a camera's alarms wait too, and so does any picture
    that lacks its second vote.
    """
    if everything:
        return [BOUNDARY, CONFIDENT]
    voted_on = _under_double_review(runs)
    live = [run for run in voted_on if run.dataset.kept_live and run.job_id is None]
    others = [run for run in voted_on if run not in live]
    votes = Vote.objects.filter(picture__label="").standing()
    return [
        BOUNDARY,
        CONFIDENT & Q(run__in=live),
        CONFIDENT & Q(run__in=others, picture__in=votes.values("picture")),
    ]


def _under_double_review(runs: Sequence[Run]) -> list[Run]:
    return [run for run in runs if run.dataset.double_review]


def _count(runs: Sequence[Run], user: User | None, *, everything: bool = False) -> Counter[int]:
    """Counts by run."""
    decisions, counts = open_decisions(runs, user).order_by(), Counter[int]()
    for part in (SPOT_CHECKED, *parts(runs, everything=everything)):
        counts.update(dict(decisions.filter(part).values_list("run").annotate(Count("pk"))))
    return counts
