"""Making, importing, correcting and deleting datasets."""

from datetime import datetime
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.dispatch import Signal
from django.utils import timezone

from apps.accounts.models import User
from apps.core import audit, deletion
from apps.core.models import Topic
from apps.datasets.models import CoalLog, Dataset, DatasetKind, Recording
from apps.datasets.storage import staging
from apps.datasets.uploads import receiving
from apps.jobs.kinds import JobKind, register
from apps.jobs.models import ACTIVE, Job, Queue
from apps.jobs.periodic import RunsIn, repeat
from apps.jobs.services import enqueue
from apps.plant.models import Site
from apps.plant.services import get_or_create_burner
from ml.errors import InputError
from ml.readers.mapping import check_encoding
from ml.readers.name_pattern import check_pattern

IMPORT = register(
    "datasets.import", queue=Queue.CPU, runner="apps.datasets.importing.job.run_import"
)
READ_TABLE = register(
    "datasets.read_table", queue=Queue.CPU, runner="apps.datasets.importing.table_job.run_reading"
)
repeat("apps.datasets.storage.staging.purge", every_s=5)
repeat("apps.datasets.table_services.read_outdated_log", every_s=5)
if settings.REMOTE_FILES:
    repeat(
        "apps.datasets.uploads.receiving.store_complete_uploads",
        every_s=0.5,
        runs_in=RunsIn.WEB_SERVER,
    )

start_corrected = Signal()
"""Sent with a `recording`, inside the transaction that changes its start."""


@transaction.atomic
def create_dataset(
    *,
    kind: str,
    name: str = "",
    burner: str = "",
    burner_confirmed: bool = True,
    simulated: bool = False,
    name_pattern: str = "",
    name_encoding: str = "",
    user: User | None,
) -> Dataset:
    """A campaign needs only its burner's name. An unknown burner is made with default bands."""
    check_pattern(name_pattern)
    check_encoding(name_encoding)
    campaign = kind == DatasetKind.CAMPAIGN
    now = timezone.localtime(timezone=Site.current().zone)
    return Dataset.objects.create(
        kind=kind,
        name=name.strip()[:200]
        or f"{burner.strip() if campaign else 'Images'}, {now:%-d %b %H:%M}",
        burner=get_or_create_burner(burner) if campaign else None,
        burner_confirmed=burner_confirmed,
        simulated=simulated,
        name_pattern=name_pattern,
        name_encoding=name_encoding,
        created_by=user,
    )


@transaction.atomic
def start_import(
    dataset: Dataset, *, user: User | None, kind: JobKind = IMPORT, **given: Any
) -> Job:
    """Read the files added since the last import. `given` goes to `job.run_import`.

    Another `kind` of job must do that import itself, as its first step.
    """
    dataset.refresh_from_db()
    if dataset.import_job and dataset.import_job.is_active:
        raise InputError("This dataset is being imported. Wait for that to finish.")
    if not given and not dataset.uploads.filter(complete=True, imported=False).exists():
        raise InputError("There are no new files to import. Add some first.")
    dataset.import_job = enqueue(
        kind, title=f"Import {dataset}", user=user, dataset=dataset.pk, **given
    )
    dataset.save(update_fields=["import_job"])
    return dataset.import_job


def start_server_import(dataset: Dataset, *, folder: str, user: User) -> Job:
    receiving.server_folder(folder)
    return start_import(dataset, user=user, server_folder=folder)


def require_imported(dataset: Dataset, kind: DatasetKind) -> None:
    """Refuse to start work on a dataset of the wrong kind, or one whose files are still unread."""
    if dataset.kind != kind:
        raise InputError(
            f"{dataset} is not {'a campaign' if kind == 'campaign' else 'an image set'}."
        )
    if dataset.uploads.filter(complete=True, imported=False).exists():
        raise InputError(f"{dataset} has files that are not imported yet. Import them first.")


@transaction.atomic
def correct_recording(
    recording: Recording,
    *,
    start: datetime | None,
    frame_rate: float | None,
    user: User | None = None,
) -> None:
    moved, recording.start = start != recording.start, start
    if recording.assumed_rate and frame_rate:
        before, recording.frame_rate = recording.time_scale, frame_rate
        change = recording.time_scale / before
        if change != 1 and deletion.protecting_names(recording):
            raise InputError(
                f"The frame rate of {recording.file_name} cannot change, because this campaign "
                "has timelines at the old rate. Delete them, or upload the file as a new "
                "campaign."
            )
        recording.duration_s *= change
        recording.span_labels.update(start_s=F("start_s") * change, end_s=F("end_s") * change)
    if moved and recording.start_in_future:
        raise InputError(
            f"With that start, {recording.file_name} would end after it was added to FlameWeb. "
            "Check the date and the time zone."
        )
    recording.start_corrected = start is not None
    recording.save()
    if moved:
        now = f"{start:%Y-%m-%d %H:%M:%S %Z}" if start else "unknown"
        audit.record(
            user, Topic.SETTING, f"Set the start of {recording} in {recording.dataset} to {now}."
        )
        start_corrected.send(Recording, recording=recording)


@transaction.atomic
def confirm_burner(dataset: Dataset, *, user: User | None) -> None:
    unconfirmed = Dataset.objects.filter(pk=dataset.pk, burner_confirmed=False)
    if unconfirmed.update(burner_confirmed=True):
        audit.record(user, Topic.SETTING, f"Confirmed that {dataset} shows {dataset.burner}.")


@transaction.atomic
def set_rules(dataset: Dataset, *, double_review: bool, test_only: bool, user: User) -> None:
    if double_review and dataset.kind == DatasetKind.CAMPAIGN:
        raise InputError("Only an image set can have double review.")
    Dataset.objects.filter(pk=dataset.pk).update(double_review=double_review, test_only=test_only)
    use = "testing only" if test_only else "training and testing"
    audit.record(
        user, Topic.SETTING, f"Set {dataset} to {use}{', with double review' * double_review}."
    )


def delete_dataset(dataset: Dataset, *, user: User | None) -> None:
    """Discard a dataset that nothing has been made from, and the files that only it holds."""
    unstored = list(dataset.uploads.filter(stored=None).only("pk"))
    staging.discard(dataset, user=user, also_used_by=_jobs_on(dataset))
    for upload in unstored:
        upload.remove_incoming()


@transaction.atomic
def remove_from_dataset(row: CoalLog | Recording, *, user: User) -> None:
    """Stop using a log or a recording. Its upload is kept."""
    row.dataset.skipped.create(path=row.name, reason="It was set aside.")
    deletion.delete(row, user=user, also_used_by=_jobs_on(row.dataset))


def _jobs_on(dataset: Dataset) -> list[Job]:
    def datasets_of(job: Job) -> list[int | None]:
        given = job.arguments
        return [given.get("dataset"), given.get("test_dataset"), *given.get("datasets", ())]

    active = Job.objects.filter(status__in=ACTIVE).defer("losses")
    return [job for job in active if dataset.pk in datasets_of(job)]
