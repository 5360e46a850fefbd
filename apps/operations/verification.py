"""Checking the files against their hashes, and against the database."""

from collections.abc import Iterator

from django.core.files.storage import default_storage
from django.db import DEFAULT_DB_ALIAS, DatabaseError, connections

from apps.core.deletion import MAX_NAMED
from apps.datasets.models import StoredFile, Upload
from apps.datasets.storage.files import digest, references


def database_faults(alias: str = DEFAULT_DB_ALIAS) -> Iterator[str]:
    if connections[alias].vendor != "sqlite":
        return
    with connections[alias].cursor() as cursor:
        for pragma in ("integrity_check", "foreign_key_check"):
            try:
                cursor.execute(f"PRAGMA {pragma}")
                found = [row for row in cursor.fetchall() if row != ("ok",)]
            except DatabaseError as error:
                found = [error]
            yield from (f"The database is damaged: {each}." for each in found)


def faults() -> Iterator[str]:
    yield from database_faults()
    for key, name in list(StoredFile.objects.values_list("pk", "file")):
        try:
            with default_storage.open(name) as file:
                fault = "" if digest(file) == key else "is damaged"
        except FileNotFoundError:
            fault = "is missing" if StoredFile.objects.filter(pk=key).exists() else ""
        if fault:
            yield f"{name} {fault}. It belongs to: {'; '.join(_owners(key)) or 'nothing'}."
    for upload in Upload.objects.filter(complete=True, stored=None):
        intact = upload.incoming.exists() and upload.incoming.stat().st_size == upload.size
        if not intact and Upload.objects.filter(pk=upload.pk, stored=None).exists():
            yield f"The upload {upload} of {upload.dataset} is missing or incomplete."


def unlisted_files() -> list[str]:
    """Stored files with no database row, which a killed import can leave. Nothing deletes them."""
    known = set(StoredFile.objects.values_list("file", flat=True))
    folders, _ = default_storage.listdir("")
    names = (
        f"{folder}/{name}" for folder in folders for name in default_storage.listdir(folder)[1]
    )
    return [name for name in names if name not in known]


def _owners(key: str) -> list[str]:
    """The first few rows of each kind that use this file."""
    return [
        f"the {model._meta.verbose_name} {row}"
        for model, field in references()
        for row in model._default_manager.filter(**{field: key})[:MAX_NAMED]
    ]
