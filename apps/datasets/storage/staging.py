"""Writing or deleting many rows in short transactions, yet showing the change all at once.

New rows carry the id of a `Staging` row, which hides them. Deleting that one row reveals them all.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from datetime import timedelta
from typing import Any

from django.apps import apps
from django.db import Error, models, transaction
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from apps.accounts.models import User
from apps.core import deletion
from apps.core.batching import in_batches
from apps.datasets.models import Staged, Staging
from apps.datasets.storage.files import delete_if_unused, references
from apps.jobs.attempt import Attempt, SupersededError
from apps.jobs.models import Job, Status

LONGEST_REQUEST = timedelta(hours=1)
INLINE_PURGE_S = 1
"""A deletion spends this long on its rows, and leaves the rest to the scheduler."""


class StagedWrite:
    """One large write. Rows added with `insert` stay hidden until `reveal`."""

    def __init__(self, attempt: Attempt | None) -> None:
        self._attempt = attempt
        owner = {"job_id": attempt.job.pk, "attempt": attempt.job.attempt} if attempt else {}
        self.id = Staging.objects.create(**owner).pk
        self._open = Staging.objects.filter(pk=self.id, discarded=False)
        self._last_steps: list[Callable[[], object]] = []

    def insert(self, rows: Sequence[Any]) -> None:
        """Rows of one model. If that is not `Staged`, they must belong to a row that is."""
        for row in rows:
            if isinstance(row, Staged):
                row.staging = self.id
        for batch in in_batches(rows):
            with self.writing():
                type(batch[0])._base_manager.bulk_create(batch)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction that fails if the stage has ended, since its rows would not be hidden."""
        with transaction.atomic():
            if not self._open.select_for_update():
                raise SupersededError
            yield

    def on_reveal(self, step: Callable[[], object]) -> None:
        """Defer a change that cannot be hidden to the last transaction. It must be quick."""
        self._last_steps.append(step)

    @contextmanager
    def reveal(self) -> Iterator[None]:
        """The last transaction, which makes the rows visible. Call a job's `succeed` inside it."""
        with self._attempt.writing() if self._attempt else transaction.atomic():
            if not self._open.delete()[0]:
                raise SupersededError
            for step in self._last_steps:
                step()
            yield

    def give_up(self) -> None:
        with suppress(Error):  # the scheduler then finds that its job has ended
            self._open.update(discarded=True)


@contextmanager
def staged(attempt: Attempt | None = None) -> Iterator[StagedWrite]:
    """Whatever has not been revealed by the end is deleted."""
    with attempt.writing() if attempt else nullcontext():
        stage = StagedWrite(attempt)
    try:
        yield stage
    finally:
        stage.give_up()


def discard(row: Staged, *, user: User | None, also_used_by: Iterable[object] = ()) -> None:
    """Delete a row that may have very many parts. It is gone from view at once."""
    with transaction.atomic():
        deletion.record_deletion(row, user=user, also_used_by=also_used_by)
        hide(row)
    purge(within_s=INLINE_PURGE_S)


def hide(row: Staged) -> None:
    """Hide a row permanently. `purge` later deletes it, with the rows that depend on it."""
    staging = Staging.objects.create(discarded=True)
    type(row)._base_manager.filter(pk=row.pk).update(staging=staging.pk)


def purge(within_s: float = float("inf")) -> None:
    """Delete what was discarded, and what was left by a job or a request that died."""
    deadline_s = time.monotonic() + within_s
    running = Job.objects.filter(
        pk=OuterRef("job_id"), attempt=OuterRef("attempt"), status=Status.RUNNING
    )
    recent = Q(job_id=None, started_at__gt=timezone.now() - LONGEST_REQUEST)
    for staging in Staging.objects.filter(Q(discarded=True) | ~(Exists(running) | recent)):
        # Unless it has been revealed since it was listed.
        if Staging.objects.filter(pk=staging.pk).update(discarded=True):
            files: set[str] = set()
            # What another staging still refers to is tried again later.
            with suppress(models.ProtectedError):
                if all(_delete(rows, files, deadline_s) for rows in _rows_of(staging)):
                    staging.delete()
            delete_if_unused(files)
            if time.monotonic() > deadline_s:
                return


def _rows_of(staging: Staging) -> Iterator[models.QuerySet[Any]]:
    """The staging's rows, in an order that deletes dependent rows first."""
    for model in reversed([each for each in apps.get_models() if issubclass(each, Staged)]):
        if (own := model._base_manager.filter(staging=staging.pk)).exists():
            for part, path, on_delete in deletion.dependents(model, "staging"):
                if on_delete is models.CASCADE:
                    yield part._base_manager.filter(**{path: staging.pk})
            yield own


def _delete(rows: models.QuerySet[Any], files: set[str], deadline_s: float) -> bool:
    """Delete rows, and return whether all went in time. Their files are added to `files`."""
    fields = [field for model, field in references() if model is rows.model]
    for batch in in_batches(list(rows.order_by().values_list("pk", *fields))):
        if time.monotonic() > deadline_s:
            return False
        rows.model._base_manager.filter(pk__in=[pk for pk, *_ in batch]).delete()
        files.update(key for _, *keys in batch for key in keys if key)
    return True
