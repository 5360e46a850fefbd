"""Which of the installation's processes are running, on whatever machine."""

import os
import shutil
import socket
import threading
from datetime import timedelta

from django.conf import settings
from django.db.models import QuerySet
from django.db.models.functions import Now

from apps.jobs.models import Job, Service, Status
from apps.jobs.periodic import run_periodically

EVERY_S = 5
TIMEOUT = timedelta(seconds=4 * EVERY_S)
DELETED_AFTER = timedelta(hours=1)


def start_heartbeat(role: str, *, gpu: str = "", stop: threading.Event | None = None) -> None:
    """Record that this process is running, now and every few seconds.

    `role` is the name of a worker's queue, or of a service such as "scheduler".
    """

    def beat() -> None:
        disk = shutil.disk_usage(settings.DATA_DIR)
        now = {"heard_at": Now(), "disk_free": disk.free, "disk_total": disk.total}
        Service.objects.update_or_create(
            role=role, host=socket.gethostname(), gpu=gpu, pid=os.getpid(), defaults=now
        )

    Service.objects.filter(heard_at__lt=Now() - DELETED_AFTER).delete()
    beat()
    threading.Thread(
        target=run_periodically, args=(beat, EVERY_S, stop or threading.Event()), daemon=True
    ).start()


def running_services() -> QuerySet[Service]:
    return Service.objects.filter(heard_at__gt=Now() - TIMEOUT)


def why_waiting(job: Job) -> str:
    if job.status != Status.QUEUED:
        return ""
    if not running_services().filter(role=job.queue).exists():
        return f"No worker is taking the {job.queue} queue. Start one: flameweb worker {job.queue}"
    others = Job.objects.filter(queue=job.queue)
    if running := others.filter(status=Status.RUNNING).defer("losses").last():
        ahead = others.filter(status=Status.QUEUED, pk__lt=job.pk).count()
        return f'Waiting for "{running}"' + (f" and {ahead:,} more." if ahead else ".")
    return "A worker is free. If the job waits for over a minute, check System for faults."
