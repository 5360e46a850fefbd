"""One attempt at a job, in the process that does the work."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol

from django.conf import settings
from django.core.exceptions import ObjectDoesNotExist
from django.db import Error, connection, transaction
from django.utils import timezone
from django.utils.module_loading import import_string

from apps.core.errors import NO_DATABASE, outage_message
from apps.jobs import services
from apps.jobs.kinds import KINDS
from apps.jobs.models import Job, Status
from apps.jobs.progress_tracker import ProgressTracker
from ml.errors import InputError
from ml.progress import Progress

logger = logging.getLogger(__name__)


class SupersededError(Exception):
    """The job was cancelled, or given to another worker."""


class Page(Protocol):
    def get_absolute_url(self) -> str: ...


class Attempt:
    def __init__(
        self, job: Job, *, on_progress: Callable[[ProgressTracker], None] | None = None
    ) -> None:
        self.job = job
        self._on_progress = on_progress
        self._tracker = ProgressTracker()
        self._lock = threading.Lock()
        self._superseded = False

    def run(self, *, raise_outage: bool = True) -> None:
        """Do the claimed job, and record how it ended.

        If the database goes away, the error is raised, so that a worker can queue the job again.
        With `raise_outage` false, the job fails instead.
        """
        log_fields = {"job": self.job.pk, "kind": self.job.kind, "attempt": self.job.attempt}
        logger.info("Began: %s", self.job, extra=log_fields)
        try:
            with self._heartbeat():
                import_string(KINDS[self.job.kind].runner)(self, **self.job.arguments)
        except SupersededError:
            pass
        except Exception as error:
            if raise_outage and outage_message(error) == NO_DATABASE:
                raise
            services.fail(services.current_attempt(self.job), _failure_message(error))
        logger.info("Ended: %s", self.job, extra=log_fields)

    def report(self, progress: Progress) -> None:
        """Record progress. Raises SupersededError if the job was cancelled or reassigned."""
        if self._superseded:
            raise SupersededError
        with self._lock:
            self._tracker.record(progress)
        if self._on_progress:
            self._on_progress(self._tracker)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction that commits only while this attempt is the current one."""
        if connection.connection and not connection.is_usable():
            connection.close()  # the database restarted during the long work
        with transaction.atomic():
            self._update()
            yield
            # A long transaction blocks the heartbeat, so renew it or the worker would seem dead.
            services.current_attempt(self.job).update(heard_at=timezone.now())

    def succeed(self, page: Page, **made: int) -> None:
        """Call this last inside `writing`, so that the results and the status commit together."""
        self._update(
            status=Status.SUCCEEDED,
            stage="",
            progress=1,
            seconds_left=None,
            result=made,
            result_url=page.get_absolute_url(),
            finished_at=timezone.now(),
        )

    def _update(self, **fields: Any) -> None:
        with self._lock:
            fields = self._tracker.fields() | fields
        with transaction.atomic():  # the time is read after any wait for the database
            if not services.current_attempt(self.job).update(heard_at=timezone.now(), **fields):
                raise SupersededError

    @contextmanager
    def _heartbeat(self) -> Iterator[None]:
        done = threading.Event()

        def beat() -> None:
            while not done.wait(min(1.0, settings.JOB_TIMEOUT_S / 6)):
                try:
                    self._update()
                except SupersededError:
                    self._superseded = True
                except Error as error:
                    logger.warning("Job %s missed a heartbeat: %s", self.job.pk, error)
                    connection.close()
            connection.close()

        thread = threading.Thread(target=beat, daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()


def _failure_message(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    if cause := outage_message(error):
        return cause
    if isinstance(error, ObjectDoesNotExist):
        return "The dataset or model that this job needs has been discarded."
    if "CUDA out of memory" in str(error):
        return "The GPU ran out of memory. Wait until other work on it has ended, and retry."
    if isinstance(error, MemoryError) or "out of memory" in str(error):
        return "The machine ran out of memory. Close other programs, and retry."
    logger.error("A job failed with an unexpected error.", exc_info=error)
    return (
        f"FlameWeb had an internal error ({type(error).__name__}: {error}). Your files are kept. "
        "The server's log has the details."
    )
