import pytest

from apps.operations import verification
from apps.operations.backup import backups
from ml.errors import InputError
from tests.apps.fire_runs import image_set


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
