"""Scoring a run's verdicts against the log and people's labels."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from apps.burner.campaigns import Campaign
from apps.burner.models import BLOCK_S, REFERENCE, Run, StateBlock, pack, unpack
from apps.jobs.attempt import Attempt
from ml.burner.scoring import score
from ml.burner.truth import Truth
from ml.burner.verdicts import Verdicts
from ml.progress import Progress


def run_scoring(attempt: Attempt, *, run: int, lag_s: int) -> None:
    row = Run.objects.get(pk=run)
    attempt.report(Progress("Scoring", 0))
    campaign = Campaign(row.dataset, list(row.recordings))
    verdicts = [
        np.concatenate([unpack(block.verdicts) for block in row.blocks.filter(recording=recording)])
        for recording in campaign.recordings
    ]
    row.lag_s = lag_s
    blocks = scored_blocks(row, campaign, verdicts)
    with attempt.writing():
        row.save()
        row.blocks.all().delete()
        StateBlock.objects.bulk_create(blocks)
        attempt.succeed(row, run=row.pk)


def scored_blocks(run: Run, campaign: Campaign, verdicts: Sequence[Verdicts]) -> list[StateBlock]:
    """Set the run's scores, and return its blocks. Neither is saved."""
    run.bands = campaign.bands
    run.scores = score([each["state"] for each in verdicts], campaign.truths, run.lag_s)
    blocks = []
    for recording, truth, own in zip(campaign.recordings, campaign.truths, verdicts, strict=True):
        reference = _reference(truth, len(own), run.lag_s)
        blocks += [
            StateBlock(
                run=run,
                recording=recording,
                offset_s=start,
                length_s=min(BLOCK_S, len(own) - start),
                verdicts=pack(own[start : start + BLOCK_S]),
                reference=pack(reference[start : start + BLOCK_S]),
            )
            for start in range(0, len(own), BLOCK_S)
        ]
    return blocks


def _reference(truth: Truth, seconds: int, lag_s: int) -> NDArray[np.void]:
    reference = np.zeros(seconds, REFERENCE)
    reference["coal_rate"] = truth.coal_rate(seconds, lag_s)
    reference["from_log"] = truth.from_log(seconds, lag_s)
    return reference
