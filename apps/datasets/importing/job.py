"""The import job: from uploads to recordings, logs, pictures and labels."""

from pathlib import Path
from typing import Any

from apps.core.batching import in_batches
from apps.datasets.importing.campaign import CampaignImport
from apps.datasets.importing.image_set import ImageImport
from apps.datasets.importing.named_tables import NamedTables
from apps.datasets.importing.table_files import TableFiles
from apps.datasets.models import Dataset, DatasetKind, SkippedFile, StoredFile, Upload
from apps.datasets.storage.files import store_path
from apps.datasets.storage.staging import staged
from apps.datasets.uploads import receiving
from apps.jobs.attempt import Attempt
from apps.plant.models import Site
from ml.burner.view import View
from ml.progress import Progress, Report, split_progress
from ml.readers.file_scan import FileScan
from ml.readers.sources import Source, is_system_file, natural_order, walk


def run_import(
    attempt: Attempt,
    *,
    dataset: int,
    paths: list[str] | None = None,
    server_folder: str | None = None,
    tables: dict[str, Any] | None = None,
    view: dict[str, Any] | None = None,
    label_mapping: dict[str, Any] | None = None,
) -> None:
    """`server_folder` comes from an administrator, and the other options from a command."""
    target = Dataset.objects.get(pk=dataset)
    sources = walk(map(Path, paths or []), target.name_pattern)
    if server_folder is not None:
        sources += receiving.server_sources(server_folder)
    copying, reading = split_progress(attempt.report, [bool(sources), 6])
    receiving.add_sources(target, sources, user=attempt.job.created_by, progress=copying)
    import_uploads(
        attempt,
        target,
        reading,
        tables=tables,
        view=view,
        label_mapping=label_mapping,
        last_step=True,
    )


def import_uploads(
    attempt: Attempt,
    dataset: Dataset,
    progress: Report,
    *,
    tables: dict[str, Any] | None = None,
    view: dict[str, Any] | None = None,
    label_mapping: dict[str, Any] | None = None,
    last_step: bool = False,
) -> None:
    """Read every complete upload that has not been read, and commit all of it or none."""
    new = dataset.uploads.filter(complete=True, imported=False).select_related("stored")
    pending = sorted(new, key=lambda upload: natural_order(upload.name))
    stored: dict[Path, StoredFile] = {}

    def keep(file: StoredFile) -> Path:
        stored[file.path] = file
        return file.path

    storing, reading, preparing = split_progress(progress, [1, 8, 1])
    sources = []
    for done, upload in enumerate(pending):
        storing(Progress("Storing the files", done / len(pending)))
        sources.append(Source(upload.name, keep(receiving.stored_file_of(upload, storing))))
    files = TableFiles(dataset, stored, label_mapping)
    scan = FileScan(
        Site.current().zone,
        keep=lambda path: keep(store_path(path)),
        name_pattern=dataset.name_pattern,
        name_encoding=dataset.name_encoding,
        mapping_for=files.mapping_for,
    )
    user, named = attempt.job.created_by, NamedTables(**tables) if tables else None
    work = (
        CampaignImport(
            dataset, scan, stored, files, user, named, View.from_json(view) if view else None
        )
        if dataset.kind == DatasetKind.CAMPAIGN
        else ImageImport(dataset, scan, stored, user)
    )
    # The top folder is one that a person chose, even if it is hidden.
    wanted = [each for each in sources if not is_system_file(each.name.split("/", 1)[-1])]
    scan.read(wanted, reading, work.describe)
    work.prepare(preparing)
    preparing(Progress("Saving", 1))
    with staged(attempt) as stage:
        work.save(stage)
        if dataset.kind == DatasetKind.IMAGES:
            files.describe_labels(scan)
            files.save(stage)
        skipped = [(each.path, each.reason) for each in scan.skipped]
        stage.insert([SkippedFile(dataset=dataset, path=path, reason=why) for path, why in skipped])
        for batch in in_batches([upload.pk for upload in pending]):
            with stage.writing():
                Upload._base_manager.filter(pk__in=batch).update(import_staging=stage.id)
        with stage.reveal():
            dataset.uploads.filter(import_staging=stage.id).update(imported=True)
            if last_step:
                attempt.succeed(dataset, dataset=dataset.pk)
