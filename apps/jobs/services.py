"""Queueing, claiming, cancelling and retrying jobs.

Each change of status is a conditional update, so two processes cannot both make it.
"""

import logging
from functools import partial
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from kombu.exceptions import OperationalError

from apps.accounts.models import User
from apps.core import audit
from apps.jobs.kinds import KINDS, JobKind
from apps.jobs.models import ACTIVE, Job, Status
from apps.jobs.periodic import repeat
from flameweb.celery import app
from ml.errors import InputError

logger = logging.getLogger(__name__)

repeat("apps.jobs.recovery.recover", every_s=settings.JOB_TIMEOUT_S / 6)

RESET_FIELDS = {"stage": "", "progress": 0, "seconds_left": None, "error": "", "finished_at": None}


def enqueue(kind: JobKind, *, title: str, user: User | None, **arguments: Any) -> Job:
    job = Job.objects.create(
        kind=kind.name, queue=kind.queue, title=title, arguments=arguments, created_by=user
    )
    transaction.on_commit(partial(notify_worker, Job.objects.filter(pk=job.pk)))
    return job


@transaction.atomic
def claim(job_id: int) -> Job | None:
    """Begin a new attempt, unless the job is no longer waiting."""
    now = timezone.now()
    waiting = Job.objects.filter(pk=job_id, status=Status.QUEUED)
    claimed = waiting.update(
        status=Status.RUNNING, attempt=F("attempt") + 1, started_at=now, heard_at=now, losses={}
    )
    return Job.objects.get(pk=job_id) if claimed else None


def current_attempt(job: Job) -> QuerySet[Job]:
    """A query for the job's row, which is empty once this attempt has ended or been replaced."""
    return Job.objects.filter(pk=job.pk, attempt=job.attempt, status=Status.RUNNING)


def cancel(job: Job) -> None:
    active = Job.objects.filter(pk=job.pk, status__in=ACTIVE)
    if not active.update(status=Status.CANCELLED, finished_at=timezone.now(), seconds_left=None):
        raise InputError("This job has already ended.")


def retry(job: Job, *, user: User | None = None) -> None:
    row = Job.objects.filter(pk=job.pk)
    ended = row.filter(status__in=(Status.FAILED, Status.CANCELLED))
    with transaction.atomic():
        if not ended.update(status=Status.QUEUED, interruptions=0, started_at=None, **RESET_FIELDS):
            raise InputError("Only a job that failed or was cancelled can be retried.")
        if (kind := KINDS.get(job.kind)) and kind.audited_as:
            row.update(created_by=user)
            audit.record(user, kind.audited_as, f"{job}: asked for again.")
    notify_worker(row)


def fail(attempt: QuerySet[Job], cause: str) -> None:
    attempt.update(status=Status.FAILED, error=cause, finished_at=timezone.now(), seconds_left=None)


def send_message(task: str, argument: object, *, queue: str, **options: Any) -> bool:
    """Send a task to a queue, and return whether the broker accepted it."""
    try:
        app.send_task(task, [argument], queue=queue, **options)
    except (OperationalError, OSError) as error:
        logger.warning("The broker did not take a message for the %s queue: %s", queue, error)
        return False
    return True


def notify_worker(jobs: QuerySet[Job]) -> None:
    for job in jobs.filter(status=Status.QUEUED).order_by("id"):
        send_message("jobs.run", job.pk, queue=job.queue)
        Job.objects.filter(pk=job.pk).update(heard_at=timezone.now())
