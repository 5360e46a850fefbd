"""Storing, numbering, finding and deleting model versions."""

import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files import File
from django.db.models import Max, Q

from apps.accounts.models import User
from apps.datasets.models import Dataset, DatasetKind, StoredFile
from apps.datasets.selectors import require_content
from apps.datasets.services import require_imported
from apps.datasets.storage.files import store, store_or_repair, store_path
from apps.datasets.storage.staging import StagedWrite, discard, staged
from apps.jobs.kinds import register
from apps.jobs.models import ACTIVE, Job, Queue
from apps.jobs.services import enqueue
from apps.registry.models import (
    Alias,
    FrozenWeights,
    ModelKind,
    ModelVersion,
    TrainingSample,
    VersionName,
)
from apps.registry.ready_model import READY, NotPreparedError
from ml.bundle import Bundle
from ml.errors import InputError

LONGEST_NAME = 100
RESERVED_TO_SPACES = str.maketrans(":@", "  ")
"""Replaces : and @ with spaces. They are reserved for references such as F3:2."""
DATASET_KINDS = {ModelKind.BURNER: DatasetKind.CAMPAIGN, ModelKind.FIRE: DatasetKind.IMAGES}

IMPORT = register(
    "registry.import", queue=Queue.CPU, runner="apps.registry.export_import.run_import"
)


def checked_name(name: str) -> str:
    name = name.strip()
    if not 0 < len(name) <= LONGEST_NAME or name != name.translate(RESERVED_TO_SPACES):
        raise InputError(f"A model's name must have 1 to {LONGEST_NAME} characters, and no : or @.")
    return name


def store_bundle(bundle: Bundle) -> tuple[StoredFile, list[StoredFile]]:
    """The bundle's own file, and its files of frozen weights."""
    with tempfile.TemporaryDirectory(dir=settings.CACHE_DIR) as scratch:
        frozen = bundle.save(path := Path(scratch, "model.safetensors"))
        return store_path(path), list(map(store_or_repair, frozen))


def load_bundle(version: ModelVersion) -> Bundle:
    return Bundle.load(
        version.bundle.path,
        kind=version.kind,
        find_frozen=lambda sha256: StoredFile.objects.get(pk=sha256).path,
    )


def stage_version(
    stage: StagedWrite,
    *,
    frozen: Sequence[StoredFile] = (),
    samples: Sequence[TrainingSample] = (),
    **fields: Any,
) -> ModelVersion:
    """The version is numbered when the stage is revealed, so a failed job leaves no gap."""
    with stage.writing():
        version = ModelVersion.objects.create(number=0, staging=stage.id, **fields)
        FrozenWeights.objects.bulk_create(
            FrozenWeights(version=version, file=file) for file in frozen
        )
    for sample in samples:
        sample.version = version
    stage.insert(samples)
    stage.on_reveal(partial(_assign_number, version))
    return version


def add_version(**fields: Any) -> ModelVersion:
    with staged() as stage:
        version = stage_version(stage, **fields)
        with stage.reveal():
            return version


def _assign_number(version: ModelVersion) -> None:
    used = VersionName.objects.filter(kind=version.kind, name=version.name)
    version.number = (used.aggregate(last=Max("number"))["last"] or 0) + 1
    used.filter(pk=version.pk).update(number=version.number)
    version.save(update_fields=["number"])


def start_import(file: "File[bytes]", *, user: User | None) -> Job:
    return enqueue(IMPORT, title=f"Import {file.name}", user=user, archive=store(file).pk)


def delete_version(version: ModelVersion, *, user: User | None) -> None:
    """Delete a version with its runs. Labels are kept."""
    named = Q(arguments__version=version.pk) | Q(arguments__old=version.pk)
    jobs = Job.objects.filter(named | Q(arguments__parent=version.pk), status__in=ACTIVE)
    discard(version, user=user, also_used_by=jobs)


def find_version(kind: ModelKind, reference: str) -> ModelVersion:
    """NAME is a model's latest version, NAME:3 its third, and NAME@production an alias's."""
    alias, at, stage = reference.partition("@")
    if at:
        aliases = Alias.objects.filter(kind=kind)
        if stage == "production" and (promoted := aliases.filter(name=alias.strip()).first()):
            return promoted.version
        names = ", ".join(map(str, aliases[:10])) or "none yet"
        raise InputError(f'There is no {kind} alias "{reference}". There are: {names}.')
    name, _, number = reference.partition(":")
    versions = ModelVersion.objects.filter(kind=kind)
    named = versions.filter(name=name.strip()).order_by("-number")
    if number:
        named = named.filter(number=number) if number.isdecimal() else named.none()
    if found := named.first():
        return found
    if kind == ModelKind.FIRE and reference.strip() == READY:
        raise NotPreparedError("The ready model is not prepared yet. Classify some images with it.")
    known = [f"{name}:{number}" for name, number in versions.values_list("name", "number")[:10]]
    choice = (
        f"There are: {', '.join(known)}." if known else f"Make one with `flameweb {kind} train`."
    )
    raise InputError(f'There is no {kind} model "{reference}". {choice}')


def require_kind(version: ModelVersion, kind: ModelKind) -> None:
    if version.kind != kind:
        raise InputError(f"{version} is not a {kind} model.")


def training_set_of(version: ModelVersion) -> Dataset:
    if version.dataset is None:
        raise InputError(
            f"{version} was imported, so its training data is not here. Do this on the "
            "installation that trained it, or train a new model."
        )
    return version.dataset


def require_dataset(dataset: Dataset, kind: ModelKind) -> None:
    """Refuse a dataset that is of the wrong kind, is empty, or has files still to import."""
    require_imported(dataset, DATASET_KINDS[kind])
    require_content(dataset)
