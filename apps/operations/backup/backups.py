"""Backup and restore. A backup always holds SQLite and plain files, whatever the site uses."""

import io
import logging
import os
import shutil
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import DEFAULT_DB_ALIAS, transaction

from apps.accounts.models import User
from apps.core.fsync import sync
from apps.datasets.models import Dataset, StoredFile, Upload
from apps.datasets.storage.files import BACKUP, digest
from apps.historian.certificates.services import add_legacy_pair
from apps.jobs import heartbeat
from apps.jobs.models import Service
from apps.monitoring.history import blocks
from apps.operations.backup import database_copy, ownership
from apps.operations.models import Backup
from apps.operations.verification import database_faults
from apps.registry.models import ModelVersion
from ml.errors import InputError

logger = logging.getLogger(__name__)

DATABASE = Path("database", "flameweb.sqlite3")
MARKER_FILE, LEFT_OUT_FILE = "flameweb-backup.txt", "left-out.txt"


def back_up(folder: Path, *, take_over: bool = False) -> int:
    """Return the number of files. An earlier backup stays usable until the new one is verified."""
    if folder.exists() and any(folder.iterdir()) and not (folder / MARKER_FILE).exists():
        raise InputError(
            f"{folder} holds something else, not a FlameWeb backup. Choose a new folder, or an "
            "earlier backup."
        )
    if (folder / DATABASE).exists():
        ownership.require_own_backup(folder / DATABASE, take_over=take_over)
    (folder / DATABASE).parent.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)
    (folder / MARKER_FILE).write_text(
        "A backup. Put it into an empty installation with `flameweb restore`.\n"
    )
    Backup.objects.create()
    # While this heartbeat lasts, no other process deletes a stored file.
    heartbeat.start_heartbeat(BACKUP, stop=(done := threading.Event()))
    try:
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            database_copy.snapshot(unfinished := Path(scratch, DATABASE.name))
            with database_copy.opened(unfinished) as copy:
                if fault := next(database_faults(copy), None):
                    raise InputError(
                        f"No backup was made, and any earlier backup is unchanged. {fault} Run "
                        "`flameweb verify`."
                    )
                Service.objects.using(copy).all().delete()
                _add_legacy_certificate(copy)
                count, bad = StoredFile.objects.using(copy).count(), _copy_files_out(copy, folder)
                _copy_uploads_out(copy, folder)
            _write(
                io.BytesIO("".join(f"{name}\n" for name in bad).encode()), folder / LEFT_OUT_FILE
            )
            sync(unfinished, *(folder / "files").glob("*/"), *folder.glob("*/"))
            sync(folder / MARKER_FILE, folder, folder.parent)
            unfinished.replace(folder / DATABASE)
            sync((folder / DATABASE).parent)
    finally:
        done.set()
        Service.objects.filter(role=BACKUP, pid=os.getpid()).delete()
    if bad:
        raise InputError(
            f"The backup is made, but these files are damaged or missing: {', '.join(bad[:5])}. "
            "Run `flameweb verify`."
        )
    return count


def restore(folder: Path) -> int:
    """Return the number of files. Rows are written last, so a failed restore can be run again."""
    if not (folder / DATABASE).is_file():
        raise InputError(
            f"{folder} is not a finished FlameWeb backup. Give the folder that `flameweb backup` "
            "wrote."
        )
    if any(model._base_manager.exists() for model in (User, Dataset, ModelVersion)):
        raise InputError(
            "This installation is not empty. Restore into a new data folder or database."
        )
    with (
        tempfile.TemporaryDirectory(dir=settings.CACHE_DIR) as scratch,
        database_copy.opened(Path(shutil.copy(folder / DATABASE, scratch))) as copy,
    ):
        count = _copy_in(copy, folder)
        with transaction.atomic():
            database_copy.copy_rows(copy, DEFAULT_DB_ALIAS)
            blocks.skip_serials()
            ownership.mark_as_restored()
    return count


def _add_legacy_certificate(copy: str) -> None:
    try:
        add_legacy_pair(copy)
    except InputError as error:
        logger.warning("The backup leaves out the OPC UA certificate. %s", error)


def _copy_files_out(copy: str, folder: Path) -> list[str]:
    """Copy the stored files, and return the names of those of which no intact copy exists."""
    bad = []
    for key, name in StoredFile.objects.using(copy).values_list("pk", "file").iterator():
        if not _is_intact(target := folder / "files" / name, key):
            with suppress(FileNotFoundError):
                _write(default_storage.open(name), target)
            if not _is_intact(target, key):
                bad.append(name)
    return bad


def _copy_uploads_out(copy: str, folder: Path) -> None:
    for upload in Upload._base_manager.using(copy).filter(stored=None):
        target = folder / "incoming" / upload.incoming.name
        try:
            _write(upload.incoming.open("rb"), target)
        except FileNotFoundError:
            # Since the snapshot it was imported or abandoned, or it is on another machine.
            now = Upload.objects.filter(pk=upload.pk).first()
            if now and now.stored:
                _write(now.stored.open(), target)
            elif now and now.complete:
                raise InputError(
                    f"The file of the upload {upload} is not on this machine. Run the backup on "
                    "the web server's machine."
                ) from None
            else:
                upload.delete()


def _copy_in(copy: str, folder: Path) -> int:
    files, known_bad = StoredFile.objects.using(copy), (folder / LEFT_OUT_FILE).read_text().split()
    for key, name in files.exclude(file__in=known_bad).values_list("pk", "file").iterator():
        if not _is_intact(path := folder / "files" / name, key):
            raise InputError(
                f"{path} is damaged or missing. To restore without it, add the line {name} to "
                f"{folder / LEFT_OUT_FILE}."
            )
        with path.open("rb") as source:
            default_storage.delete(name)
            default_storage.save(name, File(source))
    for upload in Upload._base_manager.using(copy).filter(stored=None):
        shutil.copyfile(folder / "incoming" / upload.incoming.name, upload.incoming)
        sync(upload.incoming, upload.incoming.parent)
    return files.exclude(file__in=known_bad).count()


def _is_intact(path: Path, key: str) -> bool:
    with suppress(FileNotFoundError), path.open("rb") as file:
        return digest(file) == key
    return False


def _write(source: IO[bytes], target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with source, (unfinished := target.with_suffix(".part")).open("wb") as file:
        shutil.copyfileobj(source, file, 2**20)
    sync(unfinished)
    unfinished.replace(target)
