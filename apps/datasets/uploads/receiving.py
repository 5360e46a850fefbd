"""Getting files into a dataset: whole, in resumable pieces, or from a folder on the server."""

import shutil
import time
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.files import File
from django.core.handlers.wsgi import LimitedStream
from filelock import FileLock

from apps.accounts.models import User
from apps.core.fsync import sync
from apps.datasets.models import Dataset, StoredFile, Upload
from apps.datasets.storage.files import delete_if_unused, store, store_path
from ml.errors import InputError
from ml.progress import Progress, Report
from ml.readers.limits import limits
from ml.readers.sources import Source, walk

LONGEST_NAME = 1000
LOCK_WAIT_S = 5
TOO_LONG = "This piece would make the file longer than its declared Upload-Length."


class WrongOffsetError(Exception):
    """The piece's offset is not the number of bytes received so far."""


def largest_file() -> int:
    return limits().upload_bytes


def add_file(dataset: Dataset, *, name: str, content: "File[bytes]", user: User | None) -> Upload:
    _check(dataset, name, content.size)
    return _record(dataset, name, store(content), user)


def add_sources(
    dataset: Dataset, sources: Sequence[Source], *, user: User | None, progress: Report
) -> None:
    """Copy in local files, skipping those that an earlier attempt copied."""
    present = set(dataset.uploads.values_list("name", "stored"))
    for done, source in enumerate(sources):
        progress(Progress("Copying the files", done / len(sources)))
        limits().check("upload_bytes", source.path.stat().st_size, f"bytes in {source.name}")
        stored = store_path(source.path)
        if (source.name, stored.pk) not in present:
            _record(dataset, source.name, stored, user)


def server_folder(relative: str) -> Path:
    """A file or folder under FLAMEWEB_IMPORT_DIR. No link or ".." leads out of it."""
    if not settings.IMPORT_DIR:
        raise InputError("No folder on the server is open for imports. Set FLAMEWEB_IMPORT_DIR.")
    path = Path(settings.IMPORT_DIR, relative.replace("\0", ""))
    if not _is_importable(path) or not path.exists():
        raise InputError(f'There is no "{relative}" in the import folder.')
    return path


def server_sources(relative: str) -> list[Source]:
    sources = walk([server_folder(relative)])
    for source in sources:
        if not _is_importable(source.path):
            raise InputError(f"{source.name} is a link to somewhere outside the import folder.")
    return sources


def _is_importable(path: Path) -> bool:
    return path.resolve().is_relative_to(Path(settings.IMPORT_DIR).resolve())


def begin(dataset: Dataset, *, name: str, size: int, metadata: str = "", user: User) -> Upload:
    _check(dataset, name, size)
    if 2 * size > shutil.disk_usage(settings.DATA_DIR).free:
        raise InputError(
            f"The server's disk has too little room for {name}. It needs twice the file's size. "
            "Free some space, and upload it again."
        )
    upload = Upload(
        dataset=dataset, name=name, size=size, metadata=metadata, owner=user, complete=size == 0
    )
    upload.incoming.touch()
    sync(upload.incoming.parent)
    upload.save()
    return upload


def append(upload: Upload, *, offset: int, piece: IO[bytes], length: int | None) -> None:
    """Add a piece, or as much of it as arrives. That is on the disk before this returns."""
    with FileLock(upload.lock, timeout=LOCK_WAIT_S):
        upload.refresh_from_db()
        if offset != upload.received:
            raise WrongOffsetError
        if offset + (length or 0) > upload.size:
            raise InputError(TOO_LONG)
        if upload.complete:
            return
        with upload.incoming.open("ab") as file:
            fitting = LimitedStream(piece, upload.size - offset)  # type: ignore[arg-type]
            shutil.copyfileobj(fitting, file, 2**18)
            if too_long := bool(piece.read(1)):  # which a piece of unstated length can be
                file.truncate(offset)
        sync(upload.incoming)
        if too_long:
            raise InputError(TOO_LONG)
        mark_if_complete(upload)
    if length is not None and upload.received < offset + length:
        raise InputError(
            "This piece was cut off. The part that arrived is kept, so resume from there."
        )


def mark_if_complete(upload: Upload) -> None:
    """Mark an upload whose bytes have all arrived. A server can die before `append` does so."""
    if not upload.complete and upload.received == upload.size:
        upload.complete = True
        upload.save(update_fields=["complete"])


def abandon(upload: Upload) -> None:
    job = upload.dataset.import_job
    if upload.imported or (upload.complete and job and job.is_active):
        raise InputError(f"{upload} cannot be removed: it has been imported, or is being imported.")
    upload.remove_incoming()
    upload.delete()
    delete_if_unused([upload.stored_id] if upload.stored_id else [])


def stored_file_of(upload: Upload, progress: Report) -> StoredFile:
    """A complete upload's file in storage. With S3, the web server puts it there."""
    if not settings.REMOTE_FILES:
        stored = _store(upload)
        upload.remove_incoming()
        return stored
    while upload.stored is None:
        progress(Progress("Waiting for the web server to store the files", 0))
        time.sleep(0.5)
        upload.refresh_from_db()
    return upload.stored


def store_complete_uploads() -> None:
    """With S3, the web server stores uploads, because workers may not see its incoming folder."""
    for upload in Upload.objects.filter(complete=True, stored=None):
        if upload.incoming.exists():
            cached = _store(upload).cached  # pages will want its frames
            cached.parent.mkdir(exist_ok=True)
            shutil.move(upload.incoming, cached)
            upload.remove_incoming()


def _store(upload: Upload) -> StoredFile:
    if upload.stored is None:
        upload.stored = store_path(upload.incoming)
        Upload.objects.filter(pk=upload.pk).update(stored=upload.stored)
    return upload.stored


def _record(dataset: Dataset, name: str, stored: StoredFile, user: User | None) -> Upload:
    return dataset.uploads.create(
        name=name, size=stored.size, owner=user, stored=stored, complete=True
    )


def _check(dataset: Dataset, name: str, size: int) -> None:
    if not 0 < len(name) <= LONGEST_NAME or "\0" in name:
        raise InputError(f"A file needs a name of 1 to {LONGEST_NAME} characters.")
    limits().check("upload_bytes", size, f"bytes in {name}")
    limits().check("files", dataset.uploads.count() + 1, "files")
