"""Deleting history that is older than an administrator has chosen to keep."""

from datetime import datetime, timedelta
from typing import Any

from django.db import models, transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from apps.accounts.models import User
from apps.core import audit
from apps.core.batching import delete_in_batches, in_batches
from apps.core.deletion import dependents
from apps.core.models import Topic
from apps.datasets.models import Recording
from apps.datasets.storage.files import delete_if_unused
from apps.jobs.models import ACTIVE, Job
from apps.monitoring.history import blocks
from apps.monitoring.models import STANDING, WAITING, Alarm, Block, Delivery, Flag
from apps.operations.models import Retention


@transaction.atomic
def set_retention(retention: Retention, *, user: User | None) -> None:
    retention.save()
    audit.record(user, Topic.SETTING, f"Chose to keep {retention}.")


def delete_expired() -> None:
    kept, now = Retention.current(), timezone.now()
    for days, delete_before in (
        (kept.tags, _delete_tags),
        (kept.clips, _delete_clips),
        (kept.deliveries, _delete_deliveries),
        (kept.jobs, _delete_jobs),
    ):
        if days:
            delete_before(now - timedelta(days))


def _delete_tags(limit: datetime) -> None:
    last_s = int(limit.timestamp()) - blocks.BLOCK_S
    for series in blocks.all_series():
        delete_in_batches(Block.objects.filter(series=series, start_s__lte=last_s))
    delete_in_batches(Flag.objects.filter(end_s__lte=last_s))


def _delete_clips(limit: datetime) -> None:
    """Delete old clips and stills.

    Keep those of alarms that are still active or unacknowledged, and clips that are labelled or in
    use.
    """
    deletable = _unprotected(
        Recording.objects.filter(span_labels=None, pictures=None), ignoring=Alarm
    )
    old = Alarm.objects.filter(raised_at__lt=limit).exclude(STANDING).order_by()
    expired = old.filter(
        Q(clip=None, still__isnull=False) | Exists(deletable.filter(pk=OuterRef("clip")))
    )
    for batch in in_batches(list(expired.values_list("pk", flat=True))):
        with transaction.atomic():
            alarms = expired.filter(pk__in=batch)
            clips = dict(alarms.exclude(clip=None).values_list("clip", "clip__stored"))
            alarms.update(clip=None, still=None)
            Recording.objects.filter(pk__in=clips).delete()
        delete_if_unused(clips.values())


def _delete_deliveries(limit: datetime) -> None:
    """Keep the deliveries of active alarms: they record who must be told when the alarm clears."""
    ended = Delivery.objects.filter(created_at__lt=limit).exclude(WAITING)
    delete_in_batches(ended.filter(Q(event=None) | Q(event__alarm__cleared_at__isnull=False)))


def _delete_jobs(limit: datetime) -> None:
    """Keep a job for as long as the model, run or study that it made exists."""
    ended = Job.objects.exclude(status__in=ACTIVE).defer("losses")
    old = Q(finished_at__lt=limit) | Q(finished_at=None, heard_at__lt=limit)
    delete_in_batches(_unprotected(ended.filter(old)))


def _unprotected(
    rows: QuerySet[Any], *, ignoring: type[models.Model] | None = None
) -> QuerySet[Any]:
    for model, path, on_delete in dependents(rows.model):
        if on_delete is models.PROTECT and model is not ignoring:
            rows = rows.exclude(Exists(model._base_manager.filter(**{path: OuterRef("pk")})))
    return rows
