"""Which states may reach a burner's tags. `historian.publishing` puts them there."""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import Max

from apps.burner.models import PendingPublication, Run
from apps.datasets.models import Dataset, Recording
from apps.plant.models import Burner
from apps.registry.promotion import alias_of

CLASSIFICATION = "burner.classify"
"""The only kind of job whose runs are published. Training and comparing are trials."""


def footage_between(burner: Burner, start: datetime, end: datetime) -> list[Recording]:
    """The recordings that are known to show this burner then, in the order they were added."""
    campaigns = [
        campaign for campaign in burner.campaigns.all() if not _why_not_this_burner(campaign)
    ]
    own = Recording.objects.filter(dataset__in=campaigns)
    longest = timedelta(seconds=own.aggregate(longest=Max("duration_s"))["longest"] or 0)
    begun = own.filter(start__gt=start - longest, start__lt=end).order_by("pk")
    return [each for each in begun if has_valid_start(each) and each.end and each.end > start]


def has_valid_start(recording: Recording) -> bool:
    return recording.start is not None and not recording.start_in_future


def queue_if_allowed(run: Run) -> None:
    """Queue a new run for the tags, or record why it may not be published."""
    problem = _why_not_published(run)
    if not problem and not any(map(has_valid_start, run.dataset.recordings.all())):
        problem = "no recording had a believable start time. Correct a start to send its states"
    if problem:
        run.publication_note = f"These states were not sent to the tags, because {problem}."
    else:
        PendingPublication.objects.create(run=run)
        run.publication_note = (
            f"These states were sent to the tags of {run.dataset.burner}, to fill the seconds "
            "that were empty. Only recordings with a believable start time were sent."
        )
    run.save(update_fields=["publication_note"])


def queue_after_correction(*, recording: Recording, **_: Any) -> None:
    """Queue a recording whose start was corrected, from its latest run that may be published."""
    runs = Run.objects.listed().filter(
        dataset=recording.dataset_id, job__kind=CLASSIFICATION, blocks__recording=recording
    )
    if run := next((run for run in runs.distinct() if not _why_not_published(run)), None):
        PendingPublication.objects.create(run=run, recording=recording)


def _why_not_published(run: Run) -> str:
    burner = run.dataset.burner
    assert burner is not None
    if reason := _why_not_this_burner(run.dataset):
        return reason
    if (alias := alias_of(burner)) and alias.version_id != run.version_id:
        return f"{alias.version} was in production for {burner}"
    return ""


def _why_not_this_burner(campaign: Dataset) -> str:
    if campaign.simulated:
        return "the video is simulated"
    if campaign.kept_live:
        return "these are clips that a camera kept"
    if not campaign.burner_confirmed:
        return f"nobody had said that the video shows {campaign.burner}"
    return ""
