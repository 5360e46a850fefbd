"""Which clips wait for review. A campaign has one queue, whichever version is in production."""

from collections import defaultdict
from collections.abc import Sequence
from heapq import nsmallest
from typing import Any

import numpy as np
from django.db.models import Count, Max, Min, Q, QuerySet
from django.db.models.functions import Coalesce
from numpy.typing import NDArray

from apps.burner.campaigns import Campaign
from apps.burner.models import ReviewSpan, Run, UnclearSpan
from apps.burner.publication_rules import CLASSIFICATION
from apps.core.batching import ids_in
from apps.datasets.footage import all_recordings
from apps.datasets.labels.spans import spans_on_footage
from apps.datasets.models import Dataset, Recording
from ml.burner.evaluation.doubtful_spans import doubtful_spans
from ml.burner.evaluation.ground_truth import labels_by_second
from ml.burner.evaluation.scoring import LabelledStates
from ml.burner.states.decoding import Decoding
from ml.labels import UNLABELLED

MAX_FROM_A_RUN = 200


def queue_runs() -> QuerySet[Any]:
    """The id of the run that each campaign's queue comes from.

    That is its latest classification, or else its first timeline. Training and comparing other
    versions are trials, and leave the queue alone.
    """
    runs = Run.objects.live().filter(dataset__kept_live=False, partial=False).order_by()
    chosen = Coalesce(Max("pk", filter=Q(job__kind=CLASSIFICATION)), Min("pk"))
    return runs.values("dataset").annotate(chosen=chosen).values("chosen")


def waiting() -> QuerySet[ReviewSpan]:
    current = Q(run=None, recording__in=Recording.objects.filter(dataset__kept_live=True)) | Q(
        run__in=queue_runs()
    )
    return ReviewSpan.objects.filter(current, answered=False)


def waiting_in(dataset: Dataset | int) -> QuerySet[ReviewSpan]:
    return waiting().filter(recording__dataset=dataset)


def queues() -> list[tuple[Dataset, int]]:
    """Each campaign that has clips waiting, with their number."""
    counts = dict(waiting().order_by().values_list("recording__dataset").annotate(Count("pk")))
    return [(dataset, counts[dataset.pk]) for dataset in Dataset.objects.filter(pk__in=counts)]


def review_spans_of(
    run: Run,
    campaign: Campaign,
    labelled: Sequence[LabelledStates],
    uncertain: Sequence[NDArray[np.bool_]],
) -> list[ReviewSpan]:
    """Unsaved rows for a run's most doubtful clips. A camera queues its own clips itself."""
    if run.decoding == Decoding.HINDSIGHT or run.partial or campaign.dataset.kept_live:
        return []
    answered = _answered(campaign.recordings, [each.people for each in labelled])
    found = (
        (recording, span)
        for recording, each, unsure, done in zip(
            campaign.recordings, labelled, uncertain, answered, strict=True
        )
        for span in doubtful_spans(each.states, each.reference["from_log"], unsure, answered=done)
    )
    return [
        ReviewSpan(run=run, recording=recording, **span._asdict())
        for recording, span in nsmallest(MAX_FROM_A_RUN, found, key=lambda pair: pair[1].priority)
    ]


def mark_answered(spans: QuerySet[ReviewSpan]) -> None:
    """Make `answered` follow the labels, wherever people gave them or removed them."""
    rows = list(spans)
    recordings = list(all_recordings().filter(ids_in({row.recording_id for row in rows})))
    people = [
        labels_by_second(own, recording.seconds)
        for recording, own in zip(recordings, spans_on_footage(recordings), strict=True)
    ]
    answered = dict(
        zip((each.pk for each in recordings), _answered(recordings, people), strict=True)
    )
    changed = defaultdict(list)
    for row in rows:
        if row.answered != answered[row.recording_id][row.start_s : row.end_s].any():
            changed[not row.answered].append(row.pk)
    for value, ids in changed.items():
        ReviewSpan.objects.filter(ids_in(ids)).update(answered=value)


def _answered(
    recordings: Sequence[Recording], people: Sequence[NDArray[np.int8]]
) -> list[NDArray[np.bool_]]:
    """For each recording, the seconds that have a person's label or that nobody could tell."""
    flags = {each.pk: own != UNLABELLED for each, own in zip(recordings, people, strict=True)}
    for span in UnclearSpan.objects.filter(recording__in=Recording.objects.filter(ids_in(flags))):
        flags[span.recording_id][span.start_s : span.end_s] = True
    return list(flags.values())
