"""The Celery task that runs a job."""

import subprocess
from contextlib import suppress

from django.db import Error, connection

from apps.jobs import recovery, services
from apps.jobs.models import Job
from apps.jobs.subprocesses import start_child, stop_child
from flameweb.celery import app


@app.task(name="jobs.run")  # type: ignore[untyped-decorator]
def run(job_id: int) -> None:
    """Claim a job and run it in a fresh process: CUDA does not survive a fork."""
    job = services.claim(job_id)
    if job is None:
        return
    child = start_child("runjob", str(job.pk), str(job.attempt))
    try:
        while child.poll() is None and _still_wanted(job):
            with suppress(subprocess.TimeoutExpired):
                child.wait(timeout=0.5)
    finally:
        stop_child(child)
    # If the job is still marked as running, its process died without recording a result.
    recovery.requeue_interrupted(services.current_attempt(job))


def _still_wanted(job: Job) -> bool:
    try:
        return services.current_attempt(job).exists()
    except Error:  # a database that is restarting is no reason to stop the work
        connection.close()
        return True
