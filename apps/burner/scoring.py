"""Scoring a run's predictions against the log and people's labels."""

from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from apps.burner.campaigns import Campaign
from apps.burner.models import (
    BLOCK_S,
    LANES,
    MINUTE,
    Run,
    StateBlock,
    pack,
    traces_of,
    unpack,
)
from apps.core.batching import ids_in
from apps.datasets.storage.staging import hide, staged
from apps.jobs.attempt import Attempt
from ml.burner.evaluation.scoring import score
from ml.burner.states.predictions import Predictions
from ml.burner.states.reasons import Reason
from ml.labels import State
from ml.progress import Progress


def run_scoring(attempt: Attempt, *, run: int, lag_s: int) -> None:
    row = Run.objects.get(pk=run)
    attempt.report(Progress("Scoring", 0))
    campaign = Campaign(row.dataset, list(row.recordings))
    predictions = [
        np.concatenate(
            [unpack(block.predictions) for block in row.blocks.filter(recording=recording)]
        )
        for recording in campaign.recordings
    ]
    row.lag_s = lag_s
    blocks = scored_blocks(row, campaign, predictions)
    with staged(attempt) as stage:
        # Write the new blocks under a hidden copy of the run, swap them with the old blocks,
        # and then discard the copy.
        hidden_copy = copy(row)
        hidden_copy.pk = None
        stage.insert([hidden_copy])
        for block in blocks:
            block.run = hidden_copy
        stage.insert(blocks)
        with stage.reveal():
            Run.objects.select_for_update(of=["self"]).get(pk=row.pk)  # it may have been deleted
            row.save()
            old = ids_in(row.blocks.values_list("pk", flat=True))
            hidden_copy.blocks.update(run=row)
            StateBlock.objects.filter(old).update(run=hidden_copy)
            hide(hidden_copy)
            attempt.succeed(row, run=row.pk)


def scored_blocks(
    run: Run, campaign: Campaign, predictions: Sequence[Predictions]
) -> list[StateBlock]:
    """Set the run's scores, and return its blocks. Neither is saved."""
    run.bands = campaign.bands
    run.scores = score([each["state"] for each in predictions], campaign.truths, run.lag_s)
    blocks = []
    for recording, truth, own in zip(
        campaign.recordings, campaign.truths, predictions, strict=True
    ):
        reference = truth.reference(len(own), run.lag_s)
        for start in range(0, len(own), BLOCK_S):
            part = slice(start, start + BLOCK_S)
            columns = block_columns(own[part], reference[part])
            blocks.append(StateBlock(run=run, recording=recording, offset_s=start, **columns))
    return blocks


def block_columns(predictions: Predictions, reference: NDArray[np.void]) -> dict[str, Any]:
    uncertain = (predictions["reason"] != Reason.NONE) & (predictions["state"] != State.NO_SIGNAL)
    lanes = np.rec.fromarrays([predictions["state"], reference["from_log"], uncertain], LANES)
    traces, starts = traces_of(predictions, reference), np.arange(0, len(predictions), MINUTE)
    known = np.add.reduceat(~np.isnan(traces), starts, dtype=int)
    minutes = np.add.reduceat(np.nan_to_num(traces), starts) / np.where(known, known, np.nan)
    return {
        "length_s": len(predictions),
        "minutes": minutes.astype(np.float32).tobytes(),
        "lanes": lanes.tobytes(),
        "predictions": pack(predictions),
        "reference": pack(reference),
    }
