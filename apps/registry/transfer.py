"""A version as one zip, to carry to another installation."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, Any

from django.utils.module_loading import import_string

from apps.datasets.models import StoredFile
from apps.datasets.staging import staged
from apps.datasets.storage import release, store
from apps.jobs.attempt import Attempt
from apps.registry.models import Lesson, ModelKind, ModelVersion
from apps.registry.services import checked_name, stage_version
from ml.bundle import FORMAT, Bundle
from ml.errors import InputError
from ml.progress import Progress

RECORD, WEIGHTS = "version.json", "model.safetensors"
LARGEST_MEMBER = 2**31
LARGEST_EXPORT = 2 * LARGEST_MEMBER
FIELDS = ("data", "settings", "metrics", "details")
LESSON = ("sha256", "fingerprint", "split", "label")
MODELS = {
    ModelKind.BURNER: "ml.burner.model.BurnerModel",
    ModelKind.FIRE: "ml.fire.model.FireModel",
}
DAMAGED = "This file is damaged, or is not an exported FlameWeb model. Export it again."


def members(version: ModelVersion) -> Iterator[tuple[str, IO[bytes]]]:
    record = {
        "format": FORMAT,
        "kind": version.kind,
        "name": version.name,
        "origin": str(version),
        "sha256": version.bundle_id,
        "lessons": list(version.lessons.values_list(*LESSON)),
        **{name: getattr(version, name) for name in FIELDS},
    }
    yield RECORD, io.BytesIO(json.dumps(record).encode())
    yield WEIGHTS, version.bundle.open()


def run_import(attempt: Attempt, *, archive: str) -> None:
    attempt.report(Progress("Checking the model", 0))
    record, bundle = _unpack(StoredFile.objects.get(pk=archive))
    try:
        kind = ModelKind(record["kind"])
        import_string(MODELS[kind]).from_bundle(Bundle.load(bundle.path, kind=kind))
        fields: dict[str, Any] = {name: dict(record[name]) for name in FIELDS}
        fields |= {"name": checked_name(record["name"]), "origin": str(record["origin"])}
        lessons = [Lesson(**dict(zip(LESSON, row, strict=True))) for row in record["lessons"]]
    except (KeyError, TypeError, ValueError, AttributeError, RuntimeError) as error:
        raise InputError(DAMAGED) from error
    with staged(attempt) as stage:
        version = stage_version(
            stage, kind=kind, bundle=bundle, job=attempt.job, lessons=lessons, **fields
        )
        with stage.reveal():
            attempt.succeed(version, version=version.pk)
    release([archive])


def _unpack(archive: StoredFile) -> tuple[dict[str, Any], StoredFile]:
    try:
        with zipfile.ZipFile(archive.path) as zipped:
            if any(member.file_size > LARGEST_MEMBER for member in zipped.infolist()):
                raise InputError(DAMAGED)
            record = json.loads(zipped.read(RECORD))
            if record["format"] > FORMAT:
                raise InputError("This model was exported by a newer FlameWeb. Upgrade to use it.")
            with zipped.open(WEIGHTS) as weights:
                bundle = store(weights)
        if bundle.pk != record["sha256"]:
            raise InputError(DAMAGED)
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
        raise InputError(DAMAGED) from error
    return record, bundle
