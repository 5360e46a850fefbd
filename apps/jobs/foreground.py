"""Running a job inside a command's own process, with its progress on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db import transaction

from apps.jobs import services
from apps.jobs.attempt import Attempt
from apps.jobs.models import Job, Status
from apps.jobs.progress_tracker import ProgressTracker
from ml.errors import InputError
from ml.progress import Progress, Report


def run_in_foreground(start: Callable[[], Job]) -> Job:
    """Start a job and run it in this process. Raises InputError unless it succeeds."""
    with transaction.atomic():  # claimed before any worker can see it
        job = services.claim(start().pk)
    assert job is not None
    line = _ProgressLine()
    try:
        Attempt(job, on_progress=line.show).run(raise_outage=False)
    except KeyboardInterrupt:
        services.current_attempt(job).update(status=Status.CANCELLED)
        raise
    finally:
        line.clear()
    job.refresh_from_db()
    if job.status != Status.SUCCEEDED:
        raise InputError(job.error or "The job was cancelled, or a worker took it over.")
    return job


@contextmanager
def progress_line() -> Iterator[Report]:
    """Show the progress of work that is not a job."""
    line, tracker = _ProgressLine(), ProgressTracker()

    def report(progress: Progress) -> None:
        tracker.record(progress)
        line.show(tracker)

    try:
        yield report
    finally:
        line.clear()


class _ProgressLine:
    """Progress is redrawn in place on a terminal, and otherwise printed about every 20 seconds."""

    def __init__(self) -> None:
        self._terminal = sys.stderr.isatty()
        self._stage, self._shown_at = "", 0.0

    def show(self, tracker: ProgressTracker) -> None:
        latest, now = tracker.latest, time.monotonic()
        if latest.notice:
            self.clear()
            print(latest.notice, file=sys.stderr)
        if latest.stage == self._stage and now - self._shown_at < (0.5 if self._terminal else 20):
            return
        self._stage, self._shown_at = latest.stage, now
        text = f"{latest.fraction:4.0%}  {latest.stage}"
        if (left_s := tracker.seconds_left) is not None:
            text += f", {left_s // 60:.0f}:{int(left_s % 60):02d} left"
        self.clear()
        print(text, end="" if self._terminal else "\n", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._terminal:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
