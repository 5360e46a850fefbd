"""Keeping files by the hash of their content."""

import hashlib
import io
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Exists, ManyToOneRel, Model, OuterRef, Q, QuerySet
from PIL import Image

from apps.core.batching import in_batches
from apps.datasets.models import StoredFile
from apps.jobs.heartbeat import running_services
from apps.jobs.models import Job, Status
from ml.hashing import sha256_of
from ml.readers.images import as_stored_jpeg

BACKUP = "backup"
"""The role in a running backup's heartbeat."""


def digest(content: "File[bytes] | IO[bytes]") -> str:
    hashed = hashlib.sha256()
    for chunk in File(content).chunks(2**20):
        hashed.update(chunk)
    return hashed.hexdigest()


def store(content: "File[bytes] | IO[bytes]") -> StoredFile:
    """Store the content once. Its row is created only after the whole file is saved."""
    file = content if isinstance(content, File) else File(content)
    key, size = digest(file), file.size  # saving may move the file away
    known = StoredFile.objects.filter(pk=key).first()
    if known and default_storage.exists(str(known.file)):
        return known
    name = f"{key[:2]}/{key}"
    try:
        name = default_storage.save(name, file)
    except OSError:
        if not StoredFile.objects.filter(pk=key, file=name).exists():
            default_storage.delete(name)
        raise
    return StoredFile.objects.update_or_create(pk=key, defaults={"size": size, "file": name})[0]


def store_path(path: Path) -> StoredFile:
    with path.open("rb") as file:
        return store(file)


def store_or_repair(path: Path) -> StoredFile:
    """Like `store_path`, but it also replaces a stored copy that has been damaged."""
    stored = store_path(path)
    if sha256_of(stored.path) == stored.pk:
        return stored
    default_storage.delete(str(stored.file))
    stored.cached.unlink(missing_ok=True)
    return store_path(path)


def store_image(image: Image.Image) -> StoredFile:
    return store(io.BytesIO(as_stored_jpeg(image)))


def delete_if_unused(keys: Iterable[str]) -> None:
    """Delete any of these files that nothing uses, unless a job or a backup may need them."""
    for batch in in_batches(list(keys)):
        with transaction.atomic():
            # An import or a training may hold a stored file that it has not yet written a row for.
            storing = Q(kind__endswith=".import") | Q(kind__endswith=".train")
            busy = Job.objects.filter(storing, status=Status.RUNNING)
            if busy.exists() or running_services().filter(role=BACKUP).exists():
                return
            rows = unused(StoredFile.objects.filter(pk__in=batch))
            names = list(rows.values_list("file", flat=True))
            rows.delete()
        for name in names:
            default_storage.delete(name)


def unused(files: QuerySet[StoredFile]) -> QuerySet[StoredFile]:
    for model, field in references():
        files = files.exclude(Exists(model._base_manager.filter(**{field: OuterRef("pk")})))
    return files


def references() -> list[tuple[type[Model], str]]:
    """Each model that refers to stored files, with the name of its field."""
    fields = StoredFile._meta.get_fields(include_hidden=True)
    return [(f.related_model, f.field.name) for f in fields if isinstance(f, ManyToOneRel)]
