"""The review queue: who is given which image next."""

import random
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from datetime import timedelta
from itertools import chain, islice

from django.db import transaction
from django.db.models import Count, Exists, Max, OuterRef, Q, QuerySet
from django.utils import timezone

from apps.accounts.models import User
from apps.datasets.labels.near_duplicates import near_duplicates_of
from apps.datasets.labels.voting import OPEN_VOTES
from apps.datasets.models import Dataset
from apps.fire.models import Decision, ReviewLease, Run
from apps.fire.spot_checks import SPOT_CHECKED
from ml.fire.inference.three_way import Domain

LEASE_TIME = timedelta(minutes=10)
SPOT_CHECK_CHANCE = 0.1
"""The chance that a spot check follows each doubtful image in the queue."""

OPEN = Q(picture__label="", picture__disputed=False)
BOUNDARY = Q(domain=Domain.BOUNDARY)


def waiting(run: Run) -> int:
    return _count_waiting([run.pk])[run.pk]


def queues() -> list[tuple[Run, int]]:
    """The latest run of each set that has images waiting, with their number."""
    whole = Run.objects.filter(test_only=False).values("dataset").annotate(latest=Max("pk"))
    counts = _count_waiting(whole.values_list("latest", flat=True))
    return [(run, counts[run.pk]) for run in Run.objects.listed().filter(pk__in=counts)]


def _count_waiting(runs: Iterable[int]) -> Counter[int]:
    """Counts by run. Doubtful images and spot checks are counted apart, so each uses an index."""
    unlabelled, counts = Decision.objects.filter(OPEN, run__in=runs).order_by(), Counter[int]()
    for part in (BOUNDARY, SPOT_CHECKED):
        counts.update(dict(unlabelled.filter(part).values_list("run").annotate(Count("pk"))))
    return counts


@transaction.atomic
def claim(
    run: Run,
    reviewer: User,
    *,
    count: int,
    claimed: Collection[int] = (),
    skipped: Collection[int] = (),
    everything: bool = False,
) -> list[tuple[Decision, list[int]]]:
    """Lease more decisions to a reviewer, each with its near-duplicates, so nobody else gets them.

    The reviewer keeps the pictures in `claimed`, and gives up all others. `everything` goes on
    past the boundary domain, to the confident decisions that were least sure.
    """
    dataset = Dataset.objects.select_for_update(no_key=True).get(pk=run.dataset_id)
    now, own = timezone.now(), ReviewLease.objects.filter(reviewer=reviewer)
    ReviewLease.objects.filter(until__lt=now).delete()
    own.exclude(picture__in=claimed).delete()
    own.update(until=now + LEASE_TIME)

    free = _claimable(run, reviewer, dataset)
    # A claimed picture is free if its lease had ended.
    taken = set(free.filter(picture__in=claimed).values_list("picture", flat=True))
    free = free.exclude(picture__in=[*claimed, *skipped])
    candidates = list(islice(_in_review_order(free, 3 * count, everything=everything), 3 * count))
    near_duplicates = near_duplicates_of([decision.picture for decision in candidates])
    others = {pk for members in near_duplicates.values() for pk in members}
    free_duplicates = set(free.filter(picture__in=others).values_list("picture", flat=True))
    claims: list[tuple[Decision, list[int]]] = []
    for decision in candidates:
        if len(claims) < count and decision.picture_id not in taken:
            duplicate_ids = [
                pk
                for pk in near_duplicates[decision.picture_id]
                if pk in free_duplicates and pk not in taken
            ]
            taken |= {decision.picture_id, *duplicate_ids}
            claims.append((decision, duplicate_ids))
    ReviewLease.objects.bulk_create(
        (ReviewLease(picture_id=pk, reviewer=reviewer, until=now + LEASE_TIME) for pk in taken),
        ignore_conflicts=True,
    )
    return claims


def lost_claims(reviewer: User, claimed: Collection[int]) -> list[int]:
    """The claimed pictures that have gone to somebody else, or have been labelled meanwhile."""
    held = ReviewLease.objects.filter(OPEN, reviewer=reviewer).values_list("picture", flat=True)
    return sorted(set(claimed) - set(held))


def _claimable(run: Run, reviewer: User, dataset: Dataset) -> QuerySet[Decision]:
    """The unlabelled decisions that this reviewer may claim. Double review allows two reviewers."""
    leases = ReviewLease.objects.filter(picture=OuterRef("picture"))
    decisions = run.decisions.filter(OPEN)
    if not dataset.double_review:
        return decisions.exclude(Exists(leases))
    votes = OPEN_VOTES.filter(picture=OuterRef("picture"))
    voted = OPEN_VOTES.filter(picture=OuterRef("picture"), reviewer=OuterRef("reviewer"))
    leases = leases.exclude(Exists(voted))
    two_leases = leases.values("picture").annotate(reviewers=Count("pk")).filter(reviewers__gt=1)
    full = Exists(two_leases) | (Exists(leases) & Exists(votes))
    return decisions.exclude(full | Exists(votes.filter(reviewer=reviewer)))


def _in_review_order(
    free: QuerySet[Decision], most: int, *, everything: bool
) -> Iterator[Decision]:
    ordered = free.select_related("picture").order_by("-review_priority", "-pk")
    spot_checks = iter(ordered.filter(SPOT_CHECKED)[:most])
    doubtful = chain(
        ordered.filter(BOUNDARY)[:most],
        ordered.filter(~BOUNDARY, audit=False)[:most] if everything else (),
    )
    for decision in doubtful:
        yield decision
        if random.random() < SPOT_CHECK_CHANCE:
            yield from islice(spot_checks, 1)
    yield from spot_checks
