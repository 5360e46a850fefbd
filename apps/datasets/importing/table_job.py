"""The job that reads a stored table again, with a person's choices."""

from contextlib import suppress
from copy import copy
from dataclasses import asdict
from typing import Any

from apps.accounts.models import User
from apps.datasets.importing import remembered
from apps.datasets.importing.rereading import reread_table
from apps.datasets.importing.table_previews import describe_labels, describe_log, describe_other
from apps.datasets.importing.table_spans import table_spans
from apps.datasets.models import CoalLog, DatasetKind, SkippedFile, TableFile
from apps.datasets.storage.staging import StagedWrite, staged
from apps.jobs.attempt import Attempt
from apps.plant.models import Site
from ml.errors import InputError
from ml.progress import Progress
from ml.readers.label_tables import LabelTable, read_label_table
from ml.readers.log.options import LogOptions
from ml.readers.sources import Skipped


def run_reading(
    attempt: Attempt,
    *,
    dataset: int,
    table: int,
    mapping: dict[str, Any] | None = None,
    tag: str | None = None,
    options: dict[str, Any] | None = None,
    memory: str = "",
) -> None:
    """What is None stays as it is. `memory` is "remember", "forget" or empty."""
    row = TableFile.objects.get(pk=table, dataset=dataset)
    attempt.report(Progress("Reading the table", 0))
    before, former = _labels_in(row), copy(row)
    if mapping is not None:
        row.mapping = mapping
    if memory:
        row.remembered_from = ""
    after, log = _labels_in(row), None
    campaign = row.dataset.kind == DatasetKind.CAMPAIGN
    if campaign and not after:
        log = _read_log(row, tag, options or {})
    elif not after:
        describe_other(row)
    with staged(attempt) as stage:
        apply = _apply_to_campaign if campaign else _apply_to_images
        skipped = (
            apply(stage, row, before, after, attempt.job.created_by) if before or after else []
        )
        if after:
            describe_labels(row, after)
        elif not log:
            skipped.append(Skipped(row.name, row.problem))
        with stage.reveal():
            _save(row, log, skipped)
            if memory == "forget":
                remembered.forget(former)
            elif memory:
                remembered.remember(row)
            attempt.succeed(row if row.problem else row.dataset, dataset=dataset)


def _labels_in(row: TableFile) -> LabelTable | None:
    with suppress(InputError):  # reading it as a log then gives the same cause
        return read_label_table(row.stored.path, row.name, row.table_mapping)
    return None


def _read_log(row: TableFile, tag: str | None, options: dict[str, Any]) -> CoalLog | None:
    """A table that holds no tags is no log, unless it was one before."""
    log = row.log or CoalLog(dataset=row.dataset, name=row.name, stored=row.stored)
    defaults = asdict(LogOptions(time_zone=Site.current().time_zone))
    log.settings = defaults | log.settings | options
    # A tag that is only a leftover from the earlier mapping may be gone. A new one must exist.
    guess_tag = not tag or tag in log.tags
    log.tag = log.tag if tag is None else tag
    describe_log(row, log, guess_tag=guess_tag)
    return log if log.tags or log.pk else None


def _apply_to_images(
    stage: StagedWrite,
    row: TableFile,
    before: LabelTable | None,
    after: LabelTable | None,
    user: User | None,
) -> list[Skipped]:
    others = row.dataset.tables.filter(holds_labels=True).exclude(pk=row.pk)
    tables = list(filter(None, map(_labels_in, others)))
    return reread_table(stage, row.dataset, before, after, user, others=tables)


def _apply_to_campaign(
    stage: StagedWrite,
    row: TableFile,
    _before: LabelTable | None,
    after: LabelTable | None,
    user: User | None,
) -> list[Skipped]:
    stage.on_reveal(row.span_labels.exclude(staging=stage.id).delete)
    if not after:
        return []
    options = LogOptions(time_zone=Site.current().time_zone)
    try:
        spans = table_spans(after, row, list(row.dataset.recordings.all()), options, author=user)
    except InputError as error:
        return [Skipped(row.name, str(error))]
    stage.insert(spans)
    return after.skipped()


def _save(row: TableFile, log: CoalLog | None, skipped: list[Skipped]) -> None:
    if log:
        log.save()
    elif row.log:
        row.log.delete()
    row.log = log
    row.save()
    row.dataset.skipped.filter(path=row.name).delete()
    SkippedFile.objects.bulk_create(
        SkippedFile(dataset=row.dataset, path=each.path, reason=each.reason) for each in skipped
    )
