"""Small tasks that run at intervals. Each must be safe to run in two processes at once."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import wraps

from django.conf import settings
from django.db import connection
from django.utils.module_loading import import_string
from filelock import FileLock, Timeout

logger = logging.getLogger(__name__)

MAX_IDLE_CONNECTION_S = 60
"""A task that waits longer than this between runs gives up its database connection meanwhile."""


class RunsIn(Enum):
    SCHEDULER = auto()
    WEB_SERVER = auto()
    EVERY_MACHINE = auto()
    """Once for each data folder, in one of the web servers or workers that share it."""


@dataclass(frozen=True)
class PeriodicTask:
    path: str
    every_s: float
    runs_in: RunsIn


TASKS: list[PeriodicTask] = []


def repeat(path: str, *, every_s: float, runs_in: RunsIn = RunsIn.SCHEDULER) -> None:
    """Call this in an app's `services` module, with the dotted path of a function."""
    TASKS.append(PeriodicTask(path, every_s, runs_in))


def run_periodically(work: Callable[[], object], every_s: float, stop: threading.Event) -> None:
    """Call `work` every `every_s` seconds until `stop` is set. After an error, log it and retry."""
    failing = False
    while not stop.is_set():
        try:
            work()
            failing = False
        except Exception:
            if not failing:
                logger.exception("%s failed, and will be tried again.", work.__qualname__)
            failing = True
        if failing or every_s > MAX_IDLE_CONNECTION_S:
            connection.close()
        stop.wait(min(every_s, 5) if failing else every_s)
    connection.close()


def start(*places: RunsIn) -> None:
    """Start the tasks, each in its own thread so that a slow one cannot delay the others."""
    for task in (task for task in TASKS if task.runs_in in places):
        work = import_string(task.path)
        if task.runs_in is RunsIn.EVERY_MACHINE:
            work = in_one_process(work)
        arguments = (work, task.every_s, threading.Event())
        threading.Thread(target=run_periodically, args=arguments, daemon=True).start()


def in_one_process(work: Callable[[], object]) -> Callable[[], None]:
    """Wrap `work` so that only the process that holds a lock in the data folder runs it."""
    lock = FileLock(settings.DATA_DIR / "database" / f"{work.__name__}.lock")

    @wraps(work)
    def run() -> None:
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return
        work()

    return run
