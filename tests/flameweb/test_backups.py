"""Backups and keys, between installations."""

import base64
import sqlite3
from contextlib import closing

import pytest

from tests.installation import Installation

pytestmark = pytest.mark.slow


DATABASE = "database/flameweb.sqlite3"
DESTINATIONS = """
from apps.monitoring.models import Destination
Destination.objects.create(name="Broker", address="mqtt://plant:kiln77@127.0.0.1:9/alarms")
Destination.objects.create(name="Mail", address="mailto:shift@example.com")
"""
ADDRESSES = """
from apps.monitoring.models import Destination
print(*(each.address_is_unreadable or each.address for each in Destination.objects.all()))
"""


@pytest.fixture
def backup(installation, tmp_path):
    installation.run("token", "create", "first")
    installation.run("backup", tmp_path / "backup")
    return tmp_path / "backup"


def content(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_commands_that_only_read_create_no_data_folder(installation, campaign_files):
    refused = ("backup b", "verify", "token list", "model export fire F f.zip", "health cpu")

    for command in (*refused, "changepassword pat", "fire classify . --model=F --output=f.csv"):
        assert "There is no FlameWeb installation" in installation.attempt(*command.split()).stderr
    for command in (["inspect", campaign_files[1]], ["check"], ["backup", "--help"]):
        installation.run(*command)

    assert list(installation.folder.parent.iterdir()) == []


def test_only_its_own_installation_or_one_that_takes_over_can_update_a_backup(
    backup, installation, tmp_path
):
    other, restored = Installation(tmp_path / "other"), Installation(tmp_path / "restored")
    before = content(backup)

    other.run("token", "create", "first")
    failed = other.attempt("backup", backup)

    assert (failed.returncode, content(backup)) == (1, before)
    assert "the backup of another installation" in failed.stderr
    restored.run("restore", backup)
    assert "--take-over" in restored.attempt("backup", backup).stderr
    for options in (["--take-over"], []):
        restored.run("backup", backup, *options)
    assert "another installation" in installation.attempt("backup", backup).stderr


def test_a_damaged_database_does_not_replace_a_good_backup(backup, installation):
    before = content(backup)
    with closing(sqlite3.connect(installation.folder / DATABASE)) as database:
        query = "SELECT rootpage FROM sqlite_master WHERE name = 'accounts_token'"
        (page,) = database.execute(query).fetchone()
    with (installation.folder / DATABASE).open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)

    failed = installation.attempt("backup", backup)

    assert (failed.returncode, content(backup)) == (1, before)
    assert "The database is damaged" in failed.stderr


@pytest.mark.parametrize(
    "key", ["", base64.b64encode(bytes(range(224, 256))).decode()], ids=["file", "set"]
)
def test_a_restore_without_the_key_lists_what_to_enter_and_loses_nothing(
    backup, installation, tmp_path, key
):
    installation.environment["FLAMEWEB_ENCRYPTION_KEY"] = key
    installation.python(DESTINATIONS)
    installation.run("backup", backup)
    key = key or (installation.folder / "keys" / "encryption.key").read_text().strip()
    restored = Installation(tmp_path / "restored")

    said = restored.run("restore", backup)

    assert said.splitlines()[2:] == ["  The destination Broker: mqtt://127.0.0.1:9/…"]
    assert restored.python(ADDRESSES) == "True mailto:shift@example.com\n"
    stored = b"".join((content(backup) | content(installation.folder / "database")).values())
    assert (b"kiln77" in stored, key.encode() in stored) == (False, False)
    restored.environment["FLAMEWEB_ENCRYPTION_KEY"] = key
    assert restored.python(ADDRESSES).startswith("mqtt://plant:kiln77@")
