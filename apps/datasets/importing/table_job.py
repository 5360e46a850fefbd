"""The job that reads a stored table again, with a person's choices."""

from contextlib import nullcontext, suppress
from copy import copy
from typing import Any

from apps.accounts.models import User
from apps.datasets.importing import remembered
from apps.datasets.importing.coal_logs import default_settings
from apps.datasets.importing.rereading import reread_table
from apps.datasets.importing.table_previews import describe_labels, describe_log, describe_other
from apps.datasets.importing.table_spans import table_spans
from apps.datasets.models import CoalLog, DatasetKind, SkippedFile, SpanLabel, TableFile
from apps.datasets.models.tables import TIME_SETTINGS
from apps.datasets.storage.staging import StagedWrite, staged
from apps.jobs.attempt import Attempt
from ml.errors import InputError
from ml.progress import Progress
from ml.readers.label_tables import LabelTable, read_label_table
from ml.readers.sources import Skipped


def run_reading(
    attempt: Attempt,
    *,
    dataset: int,
    table: int,
    mapping: dict[str, Any] | None = None,
    tag: str | None = None,
    options: dict[str, Any] | None = None,
    remember: bool = False,
    forget: bool = False,
) -> None:
    """What is None stays as it is. `remember` and `forget` concern later files like this one."""
    row = TableFile.objects.get(pk=table, dataset=dataset)
    attempt.report(Progress("Reading the table", 0))
    before, former = _labels_in(row), copy(row)
    if mapping is not None:
        row.mapping = mapping
    if remember or forget:
        row.remembered_from = ""
    if forget:
        row.remembered_answers = {}
    row.time_settings |= {k: v for k, v in (options or {}).items() if k in TIME_SETTINGS}
    after, log = _labels_in(row, required=bool(before)), None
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
            if forget:
                remembered.forget(former)
            elif remember:
                remembered.remember(row)
            attempt.succeed(row if row.problem else row.dataset, dataset=dataset)


def _labels_in(row: TableFile, *, required: bool = False) -> LabelTable | None:
    """With `required`, an error ends the job, and the table keeps the labels that it gave."""
    with nullcontext() if required else suppress(InputError):
        return read_label_table(row.stored.path, row.name, row.table_mapping)
    return None


def _read_log(row: TableFile, tag: str | None, options: dict[str, Any]) -> CoalLog | None:
    """A table that holds no tags is no log, unless it was one before."""
    log = row.log or CoalLog(dataset=row.dataset, name=row.name, stored=row.stored)
    log.settings = default_settings() | log.settings | options
    log.tag = log.tag if tag is None else tag
    describe_log(row, log, guess_tag=True)
    return log if log.tags or log.pk else None


def _apply_to_images(
    stage: StagedWrite,
    row: TableFile,
    before: LabelTable | None,
    after: LabelTable | None,
    user: User | None,
) -> list[Skipped]:
    others = row.dataset.tables.filter(holds_labels=True).exclude(pk=row.pk)
    tables = {each.pk: labels for each in others if (labels := _labels_in(each))}
    later = [labels for pk, labels in tables.items() if pk > row.pk]
    return reread_table(
        stage, row.dataset, before, after, user, others=[*tables.values()], later=later
    )


def _apply_to_campaign(
    stage: StagedWrite,
    row: TableFile,
    _before: LabelTable | None,
    after: LabelTable | None,
    user: User | None,
) -> list[Skipped]:
    """Later tables must still override this one, so their labels are written again after its."""
    recordings = list(row.dataset.recordings.all())
    try:
        spans = table_spans(after, row, recordings, author=user) if after else []
    except InputError as error:
        return [Skipped(row.name, str(error))]
    replaced = SpanLabel.objects.filter(recording__dataset=row.dataset, table__gte=row.pk)
    later = list(replaced.exclude(table=row))
    for span in later:
        span.pk = None
    stage.insert([*spans, *later])
    stage.on_reveal(replaced.exclude(staging=stage.id).delete)
    return after.skipped() if after else []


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
