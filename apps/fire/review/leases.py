"""Sharing a queue among reviewers: who is given which image next."""

import random
from collections.abc import Collection, Iterator
from datetime import timedelta
from functools import reduce
from itertools import chain, islice
from operator import or_

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from apps.accounts.models import User
from apps.datasets.labels.near_duplicates import near_duplicates_of
from apps.datasets.models import Dataset, Vote
from apps.fire.models import Decision, ReviewLease
from apps.fire.review import queue
from apps.fire.spot_checks import SPOT_CHECKED

LEASE_TIME = timedelta(minutes=10)
SPOT_CHECK_CHANCE = 0.1
"""The chance that a spot check follows each doubtful image in the queue."""


@transaction.atomic
def claim(
    dataset: Dataset,
    reviewer: User,
    *,
    count: int,
    claimed: Collection[int] = (),
    offered: Collection[int] = (),
    skipped: Collection[int] = (),
    everything: bool = False,
) -> list[tuple[Decision, list[int]]]:
    """Lease more decisions to a reviewer, each with its near-duplicates, so nobody else gets them.

    The reviewer keeps the pictures that they have `claimed`, and those `offered` as their
    near-duplicates, and gives up the set's others. An offered picture still gets its own turn.
    `everything` goes on past the boundary domain, to the confident decisions that were least sure.
    """
    dataset = Dataset.objects.select_for_update(no_key=True).get(pk=dataset.pk)
    now, runs = timezone.now(), queue.current_runs(dataset)
    own = Q(reviewer=reviewer, picture__dataset=dataset)
    ReviewLease.objects.filter(Q(until__lt=now) | own).delete()

    free = queue.open_decisions(runs, reviewer).exclude(_taken_by_others(dataset))
    kept = free.filter(picture__in=[*claimed, *offered]).values_list("picture", flat=True)
    free = free.exclude(picture__in=skipped)
    parts = queue.parts(runs, everything=everything)
    in_order = _in_review_order(free.exclude(picture__in=claimed), parts, count)
    decisions = list(islice(in_order, count))
    # A spot check is never offered beside another image: it must be judged blind, in its turn.
    offerable = free.filter(reduce(or_, parts), picture=OuterRef("pk"))
    near_duplicates = near_duplicates_of(
        [decision.picture for decision in decisions],
        among=dataset.pictures.filter(Exists(offerable)),
    )
    ReviewLease.objects.bulk_create(
        ReviewLease(picture_id=pk, reviewer=reviewer, until=now + LEASE_TIME)
        for pk in set(kept).union(near_duplicates, *near_duplicates.values())
    )
    return [(decision, near_duplicates[decision.picture_id]) for decision in decisions]


def lost(reviewer: User, pictures: Collection[int]) -> list[int]:
    """Those of these pictures that have gone to somebody else, or have been labelled meanwhile."""
    held = ReviewLease.objects.filter(queue.OPEN, reviewer=reviewer)
    return sorted(set(pictures) - set(held.values_list("picture", flat=True)))


def _taken_by_others(dataset: Dataset) -> Q:
    """A picture goes to one reviewer at a time, or under double review to two in all."""
    leases = ReviewLease.objects.filter(picture=OuterRef("picture"))
    if not dataset.double_review:
        return Q(Exists(leases))
    votes = Vote.objects.standing().filter(picture=OuterRef("picture"))
    leases = leases.exclude(Exists(votes.filter(reviewer=OuterRef("reviewer"))))
    two_leases = leases.values("picture").annotate(reviewers=Count("pk")).filter(reviewers__gt=1)
    return Q(Exists(two_leases) | (Exists(leases) & Exists(votes)))


def _in_review_order(free: QuerySet[Decision], parts: list[Q], most: int) -> Iterator[Decision]:
    ordered = free.select_related("picture").order_by("-review_priority", "-pk")
    spot_checks = iter(ordered.filter(SPOT_CHECKED)[:most])
    for decision in chain.from_iterable(ordered.filter(part)[:most] for part in parts):
        yield decision
        if random.random() < SPOT_CHECK_CHANCE:
            yield from islice(spot_checks, 1)
    yield from spot_checks
