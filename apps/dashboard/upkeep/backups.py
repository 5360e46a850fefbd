"""A backup is a data folder of the embedded kind, whatever the installation runs on."""

import os
import shutil
import tempfile
import threading
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import DEFAULT_DB_ALIAS

from apps.accounts.models import User
from apps.dashboard.upkeep import databases
from apps.dashboard.upkeep.verifying import digest
from apps.datasets.models import Dataset, StoredFile, Upload
from apps.datasets.storage import BACKUP
from apps.jobs import presence
from apps.jobs.models import Service
from apps.registry.models import ModelVersion
from ml.errors import InputError

DATABASE = Path("database", "flameweb.sqlite3")
MARK = "flameweb-backup.txt"


def back_up(folder: Path) -> int:
    """Return the number of files. An earlier backup in the folder stays whole until the end."""
    if folder.exists() and any(folder.iterdir()) and not (folder / MARK).exists():
        raise InputError(
            f"{folder} holds something else. Choose a new folder, or an earlier backup."
        )
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)
    (folder / MARK).write_text(
        "A backup. Put it into an empty installation with `flameweb restore`.\n"
    )
    (folder / DATABASE).parent.mkdir(exist_ok=True)
    presence.announce(BACKUP, stop=(done := threading.Event()))  # no file is deleted meanwhile
    try:
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            databases.snapshot(unfinished := Path(scratch, DATABASE.name))
            with databases.opened(unfinished) as copy:
                Service.objects.using(copy).all().delete()
                count = _copy_out(copy, folder)
            os.sync()
            unfinished.replace(folder / DATABASE)
    finally:
        done.set()
        Service.objects.filter(role=BACKUP, pid=os.getpid()).delete()
    return count


def restore(folder: Path) -> int:
    """The rows go in last and together, so a restore that stops can simply be run again."""
    if not (folder / DATABASE).is_file():
        raise InputError(f"{folder} is not a finished FlameWeb backup.")
    if any(model.objects.exists() for model in (User, Dataset, ModelVersion)):
        raise InputError(
            "This installation is not empty. Restore into a new data folder or database."
        )
    with (
        tempfile.TemporaryDirectory(dir=settings.CACHE_DIR) as scratch,
        databases.opened(Path(shutil.copy(folder / DATABASE, scratch))) as copy,
    ):
        count = _copy_in(copy, folder)
        databases.copy_rows(copy, DEFAULT_DB_ALIAS)
    return count


def _copy_out(copy: str, folder: Path) -> int:
    files = StoredFile.objects.using(copy)
    for key, name, size in files.values_list("pk", "file", "size").iterator():
        target = folder / "files" / name
        if not (target.exists() and target.stat().st_size == size):
            _write(default_storage.open(name), target, key)
    for upload in Upload.objects.using(copy).filter(stored=None):
        target = folder / "incoming" / upload.incoming.name
        try:
            _write(upload.incoming.open("rb"), target)
        except FileNotFoundError:
            # It has been stored since the snapshot, or given up, or it lies on another machine.
            now = Upload.objects.filter(pk=upload.pk).first()
            if now and now.stored:
                _write(now.stored.open(), target)
            elif now and now.complete:
                raise InputError(
                    f"The upload {upload} is not here. Back up on the web server's machine."
                ) from None
            else:
                upload.delete()
    return files.count()


def _copy_in(copy: str, folder: Path) -> int:
    files = StoredFile.objects.using(copy)
    for key, name in files.values_list("pk", "file").iterator():
        with (folder / "files" / name).open("rb") as source:
            if digest(source) != key:
                raise InputError(f"{source.name} is damaged in the backup. Nothing was restored.")
            default_storage.delete(name)
            default_storage.save(name, File(source))
    for upload in Upload.objects.using(copy).filter(stored=None):
        shutil.copyfile(folder / "incoming" / upload.incoming.name, upload.incoming)
    return files.count()


def _write(source: IO[bytes], target: Path, key: str | None = None) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with source, (unfinished := target.with_suffix(".part")).open("w+b") as file:
        shutil.copyfileobj(source, file, 2**20)
        file.seek(0)
        if key and digest(file) != key:
            raise InputError(f"The stored file {key} is damaged. Run `flameweb verify`.")
    unfinished.replace(target)
