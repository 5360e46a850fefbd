"""The review queue: who is given which image next."""

import random
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from datetime import timedelta
from itertools import chain, islice
from typing import Any

from django.db import transaction
from django.db.models import Count, Exists, F, Max, OuterRef, Q, QuerySet
from django.utils import timezone

from apps.accounts.models import User
from apps.datasets.models import CLASSES, Dataset
from apps.datasets.reviewing import OPEN_VOTES
from apps.datasets.twins import twins_of
from apps.fire.models import Decision, Hold, Run
from ml.fire.three_way import Domain
from ml.metrics import proportion

HOLD = timedelta(minutes=10)
AUDIT_SHARE, FEWEST_AUDITS, MOST_AUDITS = 0.02, 20, 300
AUDIT_CHANCE = 0.1
"""Of each card, while the boundary domain lasts."""

OPEN = Q(picture__label="", picture__disputed=False)
BOUNDARY = Q(domain=Domain.BOUNDARY)
AUDITED = Q(audit__in=[True])  # SQLite uses no index for a bare boolean


def choose_audits(decisions: Sequence[Decision]) -> None:
    """Mark a random sample of the confident decisions, to be asked in a random order."""
    confident = [decision for decision in decisions if decision.domain != Domain.BOUNDARY]
    wanted = min(max(round(AUDIT_SHARE * len(confident)), FEWEST_AUDITS), MOST_AUDITS)
    for decision in random.sample(confident, min(wanted, len(confident))):
        decision.audit, decision.usefulness = True, random.random()


def audited_errors(runs: QuerySet[Run]) -> dict[int, dict[str, Any]]:
    """For each version, how often a decision that it took without a person is wrong."""
    checked = Decision.objects.filter(
        AUDITED, run__in=runs, trained_on=False, picture__label__in=CLASSES
    )
    wrong = Count("picture", distinct=True, filter=~Q(label=F("picture__label")))
    rows = (
        checked.values_list("run__version")
        .annotate(wrong=wrong, total=Count("picture", distinct=True))
        .order_by()
    )
    return {version: proportion(*counts) for version, *counts in rows}


def audited_error(run: Run) -> dict[str, Any]:
    return audited_errors(Run.objects.filter(pk=run.pk)).get(run.version_id, proportion(0, 0))


def waiting(run: Run) -> int:
    return sum(run.decisions.filter(OPEN, part).count() for part in (BOUNDARY, AUDITED))


def queues() -> list[tuple[Run, int]]:
    """The latest run of each set that has images waiting, with their number."""
    whole = Run.objects.filter(test_only=False).values("dataset").annotate(latest=Max("pk"))
    waits = Decision.objects.filter(OPEN, run__in=whole.values("latest"))
    counts = Counter[int]()
    for part in (BOUNDARY, AUDITED):
        counts.update(dict(waits.filter(part).values_list("run").annotate(Count("pk")).order_by()))
    return [(run, counts[run.pk]) for run in Run.objects.listed().filter(pk__in=counts)]


@transaction.atomic
def deal(
    run: Run,
    reviewer: User,
    *,
    count: int,
    hand: Collection[int] = (),
    skipped: Collection[int] = (),
    everything: bool = False,
) -> list[tuple[Decision, list[int]]]:
    """More decisions for a reviewer, each with its twins, held so that nobody else gets them.

    The reviewer keeps the pictures in `hand`, and gives up all others. `everything` goes on past
    the boundary domain, to the confident decisions that were least sure.
    """
    dataset = Dataset.objects.select_for_update(no_key=True).get(pk=run.dataset_id)
    now, own = timezone.now(), Hold.objects.filter(reviewer=reviewer)
    Hold.objects.filter(until__lt=now).delete()
    own.exclude(picture__in=hand).delete()
    own.update(until=now + HOLD)

    free = _free(run, reviewer, dataset)
    # A picture in hand is free if its hold had ended.
    taken = set(free.filter(picture__in=hand).values_list("picture", flat=True))
    free = free.exclude(picture__in=[*hand, *skipped])
    candidates = list(islice(_in_order(free, 3 * count, everything=everything), 3 * count))
    twins = twins_of([decision.picture for decision in candidates])
    others = {pk for members in twins.values() for pk in members}
    free_twins = set(free.filter(picture__in=others).values_list("picture", flat=True))
    dealt: list[tuple[Decision, list[int]]] = []
    for decision in candidates:
        if len(dealt) < count and decision.picture_id not in taken:
            along = [
                pk for pk in twins[decision.picture_id] if pk in free_twins and pk not in taken
            ]
            taken |= {decision.picture_id, *along}
            dealt.append((decision, along))
    Hold.objects.bulk_create(
        (Hold(picture_id=pk, reviewer=reviewer, until=now + HOLD) for pk in taken),
        ignore_conflicts=True,
    )
    return dealt


def lost(reviewer: User, hand: Collection[int]) -> list[int]:
    """The pictures in hand that have gone to somebody else, or have been labelled meanwhile."""
    held = Hold.objects.filter(OPEN, reviewer=reviewer).values_list("picture", flat=True)
    return sorted(set(hand) - set(held))


def _free(run: Run, reviewer: User, dataset: Dataset) -> QuerySet[Decision]:
    """The open decisions that still have a seat for this reviewer."""
    holds = Hold.objects.filter(picture=OuterRef("picture"))
    decisions = run.decisions.filter(OPEN)
    if not dataset.double_review:
        return decisions.exclude(Exists(holds))
    votes = OPEN_VOTES.filter(picture=OuterRef("picture"))
    voted = OPEN_VOTES.filter(picture=OuterRef("picture"), reviewer=OuterRef("reviewer"))
    holds = holds.exclude(Exists(voted))
    two_holds = holds.values("picture").annotate(seats=Count("pk")).filter(seats__gt=1)
    full = Exists(two_holds) | (Exists(holds) & Exists(votes))
    return decisions.exclude(full | Exists(votes.filter(reviewer=reviewer)))


def _in_order(free: QuerySet[Decision], most: int, *, everything: bool) -> Iterator[Decision]:
    ordered = free.select_related("picture").order_by("-usefulness", "-pk")
    audits = iter(ordered.filter(AUDITED)[:most])
    doubtful = chain(
        ordered.filter(BOUNDARY)[:most],
        ordered.filter(~BOUNDARY, audit=False)[:most] if everything else (),
    )
    for decision in doubtful:
        yield decision
        if random.random() < AUDIT_CHANCE:
            yield from islice(audits, 1)
    yield from audits
