"""Keeping runs' scores up to date with their labels, logs, bands and lag.

A run stores a hash of what it was scored against. Whatever shows its scores compares that with the
present one first, so no kind of change can be missed.
"""

import time
from collections.abc import Iterable
from contextlib import suppress

from django.db import transaction
from django.db.models import Q

from apps.burner.campaigns import Campaign
from apps.burner.models import ReviewSpan, Run
from apps.burner.review.queue import mark_answered, queue_runs
from apps.burner.scoring import count_labels_again, read_log_again
from apps.burner.services import SCORE
from apps.datasets.selectors import has_labels_or_log
from apps.jobs.models import Job, Status
from apps.jobs.services import enqueue
from apps.registry.models import ModelVersion
from ml.errors import InputError

INLINE_S = 1
"""A request spends about this long on reading logs again, and leaves the rest to jobs."""
QUEUE_UPDATE_S = 0.3
"""The scheduler takes no further review queue once it has spent this long on them."""
MAX_INLINE_VIDEO_S, MAX_INLINE_LOG_BYTES = 86_400, 2**20


def update_scores(runs: Iterable[Run]) -> list[Run]:
    """Bring the runs' scores up to date. One that must wait has a `scoring_job`, and no scores."""
    runs, deadline_s = list(runs), time.monotonic() + INLINE_S
    campaigns: dict[frozenset[int], Campaign] = {}
    for run in runs:
        covered = frozenset(run.blocks.order_by().values_list("recording", flat=True))
        campaign = campaigns[covered] = campaigns.get(covered) or Campaign.of(run)
        if run.reference_digest == (digest := campaign.reference_digest(run.lag_s)):
            _follow_labels(run, campaign)
        elif not (time.monotonic() < deadline_s and _rescore_if_small(run, campaign)):
            run.scores, run.scoring_job = {}, _scoring_job(run, digest)
    return runs


def with_current_scores(run: Run) -> Run:
    """Bring a run up to date however long that takes. This is for downloads, which are slow too."""
    campaign = Campaign.of(run)
    if run.reference_digest == campaign.reference_digest(run.lag_s):
        _follow_labels(run, campaign)
    else:
        read_log_again(run, campaign)
    return run


def latest_unseen_run(version: ModelVersion) -> Run | None:
    """The version's latest labelled timeline of video that it was not trained on."""
    runs = Run.objects.listed().live().filter(version=version, dataset__kept_live=False)
    labelled = ~Q(scores={}) | has_labels_or_log("dataset")
    for run in runs.filter(labelled, trained_on_s=0):
        update_scores([run])
        if not run.trained_on_s and (run.scores or run.scoring_job):
            return run
    return None


def update_review_queues() -> None:
    """Update the runs that fill the review queues, even if nobody opens them.

    With very many campaigns, each call takes a random few, so that the scheduler stays prompt.
    """
    deadline_s = time.monotonic() + QUEUE_UPDATE_S
    mark_answered(ReviewSpan.objects.filter(run=None, answered=False))
    for pk in Run.objects.filter(pk__in=queue_runs()).order_by("?").values_list("pk", flat=True):
        runs = update_scores(Run.objects.listed().filter(pk=pk))
        # Start one job at most, so that people's own jobs do not wait behind many.
        busy = any(run.scoring_job and run.scoring_job.is_active for run in runs)
        if busy or time.monotonic() > deadline_s:
            return


def _follow_labels(run: Run, campaign: Campaign) -> None:
    if run.labels_digest != campaign.labels_digest:
        count_labels_again(run, campaign)


def _rescore_if_small(run: Run, campaign: Campaign) -> bool:
    log_bytes = sum(run.dataset.logs.values_list("stored__size", flat=True))
    if sum(run.seconds.values()) <= MAX_INLINE_VIDEO_S and log_bytes <= MAX_INLINE_LOG_BYTES:
        with suppress(InputError):  # the job then fails, and its page gives the cause
            read_log_again(run, campaign)
            return True
    return False


@transaction.atomic
def _scoring_job(run: Run, digest: str) -> Job:
    """A job that failed or was cancelled is not started again, until the inputs change."""
    same = Job.objects.filter(kind=SCORE.name, arguments__run=run.pk, arguments__digest=digest)
    return same.exclude(status=Status.SUCCEEDED).first() or enqueue(
        SCORE, title=f"Score {run}", user=None, run=run.pk, digest=digest
    )
