"""Storing, numbering and finding model versions."""

import tempfile
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db.models import Max

from apps.datasets.models import StoredFile
from apps.datasets.storage import store_path
from apps.registry.models import ModelKind, ModelVersion
from ml.bundle import Bundle
from ml.errors import InputError

LONGEST_NAME = 100


def checked_name(name: str) -> str:
    name = name.strip()
    if not 0 < len(name) <= LONGEST_NAME or ":" in name:
        raise InputError(f"A model's name must have 1 to {LONGEST_NAME} characters, and no colon.")
    return name


def store_bundle(bundle: Bundle) -> StoredFile:
    with tempfile.TemporaryDirectory(dir=settings.CACHE_DIR) as scratch:
        path = Path(scratch, "model.safetensors")
        bundle.save(path)
        return store_path(path)


def load_bundle(version: ModelVersion) -> Bundle:
    return Bundle.load(version.bundle.path, kind=version.kind)


def add_version(*, kind: ModelKind, name: str, **fields: Any) -> ModelVersion:
    """Give a stored bundle the next number. Call this inside the job's closing transaction."""
    latest = ModelVersion.objects.filter(kind=kind, name=name).aggregate(Max("number"))
    number = (latest["number__max"] or 0) + 1
    return ModelVersion.objects.create(kind=kind, name=name, number=number, **fields)


def find_version(kind: ModelKind, reference: str) -> ModelVersion:
    """NAME is a model's latest version, and NAME:3 its third."""
    name, _, number = reference.partition(":")
    versions = ModelVersion.objects.filter(kind=kind)
    named = versions.filter(name=name.strip())
    if number:
        named = named.filter(number=number) if number.isdecimal() else named.none()
    if found := named.first():
        return found
    known = [f"{name}:{number}" for name, number in versions.values_list("name", "number")[:10]]
    choice = (
        f"There are: {', '.join(known)}." if known else f"Make one with `flameweb {kind} train`."
    )
    raise InputError(f'There is no {kind} model "{reference}". {choice}')


def require_kind(version: ModelVersion, kind: ModelKind) -> None:
    if version.kind != kind:
        raise InputError(f"{version} is not a {kind} model.")
