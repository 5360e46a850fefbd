"""Scoring a run's predictions against the log and people's labels."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from apps.burner.block_summaries import lanes_of, minutes_of, unpack_lanes
from apps.burner.campaigns import Campaign
from apps.burner.models import (
    BLOCK_S,
    BLOCKS_PER_FETCH,
    ReviewSpan,
    Run,
    StateBlock,
    pack,
    unpack,
)
from apps.burner.review.queue import mark_answered, review_spans_of
from apps.burner.training_data import learnt_by
from apps.core.batching import ids_in
from apps.datasets.storage.staging import hide, staged
from apps.jobs.attempt import Attempt
from ml.burner.evaluation.ground_truth import labels_by_second
from ml.burner.evaluation.same_footage import as_flags
from ml.burner.evaluation.scoring import LabelledStates, score_recordings
from ml.burner.states.predictions import Predictions, is_uncertain
from ml.burner.states.reasons import Reason
from ml.progress import Progress

SCORED_FIELDS = ("bands", "scores", "trained_on_s", "reference_digest", "labels_digest")


def run_scoring(attempt: Attempt, *, run: int, **_digest: Any) -> None:
    attempt.report(Progress("Scoring", 0))
    row = Run.objects.get(pk=run)
    read_log_again(row, Campaign.of(row), attempt)


def score_run(
    run: Run, campaign: Campaign, predictions: Sequence[Predictions]
) -> tuple[list[StateBlock], list[ReviewSpan]]:
    """Set the run's SCORED_FIELDS, and return its blocks and review spans. Nothing is saved."""
    labelled = [
        LabelledStates.of(own["state"], truth, run.lag_s)
        for own, truth in zip(predictions, campaign.truths, strict=True)
    ]
    learnt = learnt_by(run.version)
    counted = _without_repeated_footage(labelled, campaign)
    run.bands, run.scores = campaign.bands, score_recordings(counted)
    run.reference_digest = campaign.reference_digest(run.lag_s)
    run.labels_digest = campaign.labels_digest
    run.trained_on_s = sum(
        int(learnt.covers(place, len(own)).sum())
        for place, own in zip(campaign.places, predictions, strict=True)
    )
    blocks = []
    for recording, own, each in zip(campaign.recordings, predictions, labelled, strict=True):
        for start in range(0, len(own), BLOCK_S):
            part = slice(start, start + BLOCK_S)
            columns = block_columns(own[part], each.reference[part])
            blocks.append(StateBlock(run=run, recording=recording, offset_s=start, **columns))
    return blocks, review_spans_of(run, campaign, counted, list(map(is_uncertain, predictions)))


def read_log_again(run: Run, campaign: Campaign, attempt: Attempt | None = None) -> None:
    """Score a stored run after a change to its logs, bands, lag or starts."""
    blocks, spans = score_run(run, campaign, _stored(run, campaign, "predictions"))
    with staged(attempt) as stage:
        # Write the new rows under a hidden copy of the run, swap them with the old rows, and then
        # discard the copy.
        hidden_copy = copy(run)
        hidden_copy.pk = None
        stage.insert([hidden_copy])
        parts: list[StateBlock | ReviewSpan] = [*blocks, *spans]
        for row in parts:
            row.run = hidden_copy
        stage.insert(blocks)
        stage.insert(spans)
        with stage.reveal():
            Run.objects.select_for_update(of=["self"]).get(pk=run.pk)  # it may have been deleted
            run.save(update_fields=SCORED_FIELDS)
            for rows in (StateBlock.objects, ReviewSpan.objects):
                old = ids_in(rows.filter(run=run).values_list("pk", flat=True))
                rows.filter(run=hidden_copy).update(run=run)
                rows.filter(old).update(run=hidden_copy)
            hide(hidden_copy)
            if attempt:
                attempt.succeed(run, run=run.pk)


def count_labels_again(run: Run, campaign: Campaign) -> None:
    """Score a stored run after a change to people's labels. It reads no log, so it is quick."""
    states = [lanes["model"] for lanes in _stored(run, campaign, "lanes")]
    references = _stored(run, campaign, "reference")
    labelled = [
        LabelledStates(
            recording.start.timestamp() if recording.start else None,
            own,
            labels_by_second(spans, len(own)),
            reference,
        )
        for recording, own, spans, reference in zip(
            campaign.recordings, states, campaign.spans, references, strict=True
        )
    ]
    run.scores = score_recordings(_without_repeated_footage(labelled, campaign))
    run.labels_digest = campaign.labels_digest
    # Unless another process has read the log again meanwhile.
    row = Run.objects.filter(pk=run.pk, reference_digest=run.reference_digest)
    row.update(scores=run.scores, labels_digest=run.labels_digest)
    mark_answered(run.review_spans.all())


def _without_repeated_footage(
    labelled: Sequence[LabelledStates], campaign: Campaign
) -> list[LabelledStates]:
    return [
        each.without(as_flags(repeated, len(each.states))) if repeated else each
        for each, repeated in zip(labelled, campaign.repeated, strict=True)
    ]


def _stored(run: Run, campaign: Campaign, column: str) -> list[NDArray[np.void]]:
    """One column of the run's blocks, joined into an array for each recording."""
    parts = defaultdict(list)
    for recording, data in run.blocks.values_list("recording", column).iterator(BLOCKS_PER_FETCH):
        parts[recording].append(unpack_lanes(data) if column == "lanes" else unpack(data))
    return [np.concatenate(parts[recording.pk]) for recording in campaign.recordings]


def block_columns(predictions: Predictions, reference: NDArray[np.void]) -> dict[str, Any]:
    arrays = {
        "lanes": lanes_of(predictions, reference),
        "predictions": pack(predictions),
        "reference": pack(reference),
    }
    if (predictions["reason"] == Reason.MISSING).mean() > 0.5:
        arrays = {name: zlib.compress(data) for name, data in arrays.items()}
    return {"length_s": len(predictions), "minutes": minutes_of(predictions, reference), **arrays}
