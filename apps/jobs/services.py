"""Queueing, claiming, cancelling, retrying and recovering jobs.

Each change of status is a conditional update, so two processes cannot both make it.
"""

import logging
import time
from datetime import timedelta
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

repeat("apps.jobs.services.recover", every_s=settings.JOB_TIMEOUT_S / 6)

MAX_INTERRUPTIONS = 3
RESET_FIELDS = {"stage": "", "progress": 0, "seconds_left": None, "error": "", "finished_at": None}


def enqueue(kind: JobKind, *, title: str, user: User | None, **arguments: Any) -> Job:
    job = Job.objects.create(
        kind=kind.name, queue=kind.queue, title=title, arguments=arguments, created_by=user
    )
    transaction.on_commit(partial(_notify_worker, Job.objects.filter(pk=job.pk)))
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
    _notify_worker(row)


def fail(attempt: QuerySet[Job], cause: str) -> None:
    attempt.update(status=Status.FAILED, error=cause, finished_at=timezone.now(), seconds_left=None)


def requeue_interrupted(attempt: QuerySet[Job]) -> None:
    """Queue a job again after its process died, unless that keeps happening."""
    row = Job.objects.filter(pk__in=list(attempt.values_list("pk", flat=True)))
    fail(
        attempt.filter(interruptions__gte=MAX_INTERRUPTIONS),
        f"The job's process was stopped {MAX_INTERRUPTIONS + 1} times. Unless FlameWeb was "
        "restarted, the usual cause is too little memory. Close other programs, and retry.",
    )
    if attempt.update(status=Status.QUEUED, interruptions=F("interruptions") + 1, **RESET_FIELDS):
        _notify_worker(row)


def recover() -> None:
    """Requeue jobs whose heartbeat has stopped, and resend broker messages that may be lost."""
    overdue = Job.objects.filter(
        heard_at__lt=timezone.now() - timedelta(seconds=settings.JOB_TIMEOUT_S)
    )
    with transaction.atomic():  # waits for any long write, which also blocks heartbeats
        any_overdue = overdue.filter(status=Status.RUNNING).exists()
    if any_overdue:
        # After such a write, or a laptop's sleep, give a live job time to send a heartbeat.
        time.sleep(settings.JOB_TIMEOUT_S / 15)
        requeue_interrupted(overdue.filter(status=Status.RUNNING))
    _notify_worker(overdue)


def send_message(task: str, argument: object, *, queue: str, **options: Any) -> bool:
    """Send a task to a queue, and return whether the broker accepted it."""
    try:
        app.send_task(task, [argument], queue=queue, **options)
    except (OperationalError, OSError) as error:
        logger.warning("The broker did not take a message for the %s queue: %s", queue, error)
        return False
    return True


def _notify_worker(jobs: QuerySet[Job]) -> None:
    for job in jobs.filter(status=Status.QUEUED).order_by("id"):
        send_message("jobs.run", job.pk, queue=job.queue)
        Job.objects.filter(pk=job.pk).update(heard_at=timezone.now())
