"""Changing how a log or a table of labels is read."""

from dataclasses import replace
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet

from apps.accounts.models import User
from apps.datasets.importing.coal_logs import default_settings
from apps.datasets.models import TableFile
from apps.datasets.services import READ_TABLE
from apps.jobs.models import ACTIVE, Job
from apps.jobs.services import enqueue
from ml.errors import InputError
from ml.readers.log.options import LogOptions
from ml.readers.mapping import TableMapping


def start_reading(
    table: TableFile,
    *,
    mapping: TableMapping | None = None,
    tag: str | None = None,
    options: dict[str, Any] | None = None,
    user: User | None,
) -> Job:
    """Read a table again, and remember the choices. What is None stays as it is."""
    log = table.log
    LogOptions(**(log.settings if log else {}) | (options or {}))
    if mapping is None and log and log.tag and tag not in (None, log.tag):
        mapping = replace(table.table_mapping, unit="")  # that was the other tag's unit
    chosen = mapping and mapping.as_json()
    return _enqueue(table, user, mapping=chosen, tag=tag, options=options, remember=True)


def start_reading_afresh(table: TableFile, *, user: User | None) -> Job:
    """Drop a table's choices, and forget them for later files with its headings."""
    mapping = TableMapping(meanings=table.class_meanings).as_json()
    return _enqueue(table, user, mapping=mapping, tag="", options=default_settings(), forget=True)


def read_outdated_log() -> None:
    """Read a log again if an earlier release read it, or if its burner's unit has changed.

    It takes one at a time, so that people's own jobs do not wait behind many.
    """
    logs = TableFile.objects.filter(log__isnull=False).defer("preview")
    table = logs.exclude(read_for_unit=F("dataset__burner__unit")).first()
    if table and table.dataset.burner and not _active_readings().exists():
        with transaction.atomic():
            unchanged = TableFile.objects.filter(pk=table.pk, read_for_unit=table.read_for_unit)
            if unchanged.update(read_for_unit=table.dataset.burner.unit):
                _enqueue(table, None)


def _active_readings() -> QuerySet[Job]:
    return Job.objects.filter(kind=READ_TABLE.name, status__in=ACTIVE)


@transaction.atomic
def _enqueue(table: TableFile, user: User | None, **choices: Any) -> Job:
    importing = table.dataset.import_job and table.dataset.import_job.is_active
    # Two jobs that wrote labels at once could each take back the other's.
    rivals = (
        {"arguments__table": table.pk} if table.log_id else {"arguments__dataset": table.dataset_id}
    )
    if (importing and not table.log_id) or _active_readings().filter(**rivals).exists():
        raise InputError("Files of this dataset are being read. Wait for that to finish.")
    return enqueue(
        READ_TABLE,
        title=f"Read {table}",
        user=user,
        dataset=table.dataset_id,
        table=table.pk,
        **choices,
    )
