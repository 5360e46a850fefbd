"""The kinds of job, known by name. Their code is imported only by the process that runs one."""

from dataclasses import dataclass

from apps.core.models import Topic
from apps.jobs.models import Queue


@dataclass(frozen=True)
class JobKind:
    name: str
    queue: Queue
    runner: str
    """The dotted path of a function that takes an Attempt, and the job's arguments by keyword."""
    audited_as: Topic | None = None
    """The audit topic under which a retry is recorded, or None if it is not audited."""


KINDS: dict[str, JobKind] = {}


def register(name: str, *, queue: Queue, runner: str, audited_as: Topic | None = None) -> JobKind:
    """Call this in an app's `services` module, which is loaded at start-up."""
    KINDS[name] = JobKind(name, queue, runner, audited_as)
    return KINDS[name]
