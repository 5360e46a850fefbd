import io
import os
import time
from datetime import timedelta

import pytest
from django.conf import settings as configured
from django.utils import timezone

from apps.accounts.models import User
from apps.datasets.models import Picture, StoredFile, Upload
from apps.datasets.storage.files import store
from apps.datasets.uploads import receiving
from apps.operations import cleanup, verification
from apps.operations.backup import backups
from ml.errors import InputError
from tests.apps.decided import image_set


def aged(path, days, size=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(bytes(size))
    os.utime(path, (time.time() - days * 86_400,) * 2)
    return path


@pytest.fixture
def begin():
    dataset, user = image_set(4), User.objects.create(username="pat")
    return lambda size: receiving.begin(dataset, name="a.jpg", size=size, user=user)


def test_verify_names_what_a_damaged_or_missing_file_belongs_to(tmp_path):
    damaged, missing, *_ = image_set(4).pictures.all()
    assert list(verification.faults()) == []
    content = damaged.stored.path.read_bytes()

    damaged.stored.path.write_bytes(content[:-1] + b"?")
    with pytest.raises(InputError, match="The backup is made, but"):
        backups.back_up(tmp_path / "backup")
    missing.stored.path.unlink()
    found = {fault.split(" ", 1)[1] for fault in verification.faults()}
    damaged.stored.path.write_bytes(content)
    backups.back_up(tmp_path / "backup")  # it has the missing one, and now gets the other whole

    assert found == {
        f"is damaged. It belongs to: the picture {damaged}.",
        f"is missing. It belongs to: the picture {missing}.",
    }


def test_a_backup_holds_uploads_that_are_not_yet_imported_and_restores_only_into_nothing(
    begin, installation, tmp_path
):
    receiving.append(upload := begin(3), offset=0, piece=io.BytesIO(b"abc"), length=3)
    for _ in range(2):
        backups.back_up(tmp_path / "backup")

    installation.run("restore", tmp_path / "backup")

    assert (installation.folder / "incoming" / upload.incoming.name).read_bytes() == b"abc"
    assert "is not empty" in installation.attempt("restore", tmp_path / "backup").stderr
    with pytest.raises(InputError, match="holds something else"):
        backups.back_up(tmp_path)


def test_tidying_takes_what_is_abandoned_unused_or_over_the_cache_size(begin, settings):
    settings.CACHE_DIR, settings.CACHE_BYTES = configured.CACHE_DIR / "tidied", 25
    abandoned, paused, complete = begin(5), begin(5), begin(0)
    for upload, days in ((abandoned, 8), (paused, 6), (complete, 90)):
        aged(upload.incoming, days)
    cached = [aged(settings.CACHE_DIR / "seconds" / str(days), days, 10) for days in (1, 2, 3)]
    outsized = aged(settings.CACHE_DIR / "training" / "feature_cache", 0, 26)
    unused = store(io.BytesIO(b"unused"))
    StoredFile.objects.update(stored_at=timezone.now() - timedelta(days=2))
    recent = store(io.BytesIO(b"recent"))

    cleanup.clean_up_local_files()
    cleanup.clean_up_database()

    assert set(Upload.objects.all()) == {paused, complete}
    assert [path.exists() for path in cached] == [True, True, False]
    assert not outsized.exists()
    assert set(StoredFile.objects.all()) == {
        recent,
        *(each.stored for each in Picture.objects.all()),
    }
    assert not unused.path.exists()


def test_a_backups_files_are_synced_before_its_database_is_renamed_and_that_after(
    tmp_path, monkeypatch
):
    name, database = str(image_set(4).pictures.first().stored.file), tmp_path / backups.DATABASE
    synced, fsync = [], os.fsync

    def watched(descriptor):
        synced.append((os.fstat(descriptor).st_ino, database.exists()))
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", watched)
    backups.back_up(tmp_path)

    file = tmp_path / "files" / name
    assert {(path.stat().st_ino, False) for path in (file, file.parent, database)} <= set(synced)
    assert synced[-1] == (database.parent.stat().st_ino, True)
