"""Exporting a version as one zip, and importing it on another installation."""

import io
import json
from collections.abc import Iterator
from typing import IO, Any

from apps.datasets.models import StoredFile
from apps.datasets.storage.files import delete_if_unused, store_or_repair, store_path
from apps.datasets.storage.staging import staged
from apps.jobs.attempt import Attempt
from apps.registry.models import ModelVersion, TrainingSample
from apps.registry.services import checked_name, stage_version
from ml.bundle import FORMAT, frozen_file_name
from ml.model_zip import BUNDLE_FILE, RECORD_FILE, as_damaged_zip_error, unpacked
from ml.progress import Progress

FIELDS = ("data", "settings", "metrics", "details")
TRAINING_SAMPLE = ("sha256", "fingerprint", "split", "label")


def export_members(version: ModelVersion) -> Iterator[tuple[str, IO[bytes]]]:
    record = {
        "format": FORMAT,
        "kind": version.kind,
        "name": version.name,
        "origin": str(version),
        "sha256": version.bundle_id,
        "lessons": list(version.training_samples.values_list(*TRAINING_SAMPLE)),
        **{name: getattr(version, name) for name in FIELDS},
    }
    yield RECORD_FILE, io.BytesIO(json.dumps(record).encode())
    yield BUNDLE_FILE, version.bundle.open()
    for weights in version.frozen_weights.select_related("file"):
        yield frozen_file_name(weights.file_id), weights.file.open()


def run_import(attempt: Attempt, *, archive: str) -> None:
    from ml.exported_model import model_in  # it loads torch, and the web server imports this module

    attempt.report(Progress("Checking the model", 0))
    with unpacked(StoredFile.objects.get(pk=archive).path) as files:
        model_in(files)
        record = files.record
        with as_damaged_zip_error():
            fields: dict[str, Any] = {name: dict(record[name]) for name in FIELDS}
            fields |= {"name": checked_name(record["name"]), "origin": str(record["origin"])}
            samples = [
                TrainingSample(**dict(zip(TRAINING_SAMPLE, row, strict=True)))
                for row in record["lessons"]
            ]
        fields |= {
            "bundle": store_path(files.bundle),
            "frozen": list(map(store_or_repair, files.frozen)),
        }
    with staged(attempt) as stage:
        version = stage_version(
            stage, kind=record["kind"], job=attempt.job, samples=samples, **fields
        )
        with stage.reveal():
            attempt.succeed(version, version=version.pk)
    delete_if_unused([archive])
