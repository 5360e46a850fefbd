import io
import os

import pytest

from apps.accounts.models import User
from apps.datasets.uploads import receiving
from apps.operations.backup import backups
from ml.errors import InputError
from tests.apps.fire_runs import image_set


@pytest.fixture
def begin():
    dataset, user = image_set(4), User.objects.create(username="pat")
    return lambda size: receiving.begin(dataset, name="a.jpg", size=size, user=user)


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
