"""Queueing a job again after its worker has died, or its broker message was lost."""

import time
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from apps.jobs.models import Job, Status
from apps.jobs.services import RESET_FIELDS, fail, notify_worker

MAX_INTERRUPTIONS = 3


def requeue_interrupted(attempt: QuerySet[Job]) -> None:
    """Queue a job again after its process died, unless that keeps happening."""
    row = Job.objects.filter(pk__in=list(attempt.values_list("pk", flat=True)))
    fail(
        attempt.filter(interruptions__gte=MAX_INTERRUPTIONS),
        f"The job's process was stopped {MAX_INTERRUPTIONS + 1} times. Unless FlameWeb was "
        "restarted, the usual cause is too little memory. Close other programs, and retry.",
    )
    if attempt.update(status=Status.QUEUED, interruptions=F("interruptions") + 1, **RESET_FIELDS):
        notify_worker(row)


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
    notify_worker(overdue)
