"""What the first release stored must open whole in every later one. Never make these files anew."""

import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.installation import read_csv

FORMAT_1 = Path(__file__).parents[1] / "formats" / "1"
EXPORT = """
from pathlib import Path
from django.test import Client
from apps.accounts.models import User
client = Client(SERVER_NAME="localhost")
client.force_login(User.objects.get(username="pat"))
for page in ("/", "/burner/runs/1/", "/burner/runs/1/timeline.json", "/burner/models/1/", "/burner/campaigns/1/", "/fire/runs/1/", "/live/alarms/1/"):
    assert client.get(page).status_code == 200, page
for name, path in {
    "timeline": "burner/runs/1/csv/",
    "spans": "datasets/1/labels/",
    "decisions": "fire/runs/1/csv/",
    "tag": "tags/changes/?tag=burner.F3.state&format=csv",
}.items():
    Path(f"{name}.csv").write_bytes(client.get(f"/api/v1/{path}").getvalue())
"""  # noqa: E501


@pytest.fixture
def old(installation):
    zipfile.ZipFile(FORMAT_1 / "data.zip").extractall(installation.folder)
    return installation


def as_before(path):
    """Later releases may add columns."""
    before, now = read_csv(FORMAT_1 / path.name), read_csv(path)
    return before and before == [{column: row[column] for column in before[0]} for row in now]


def in_the_database(installation, statements):
    with closing(
        sqlite3.connect(installation.folder / "database" / "flameweb.sqlite3")
    ) as database:
        database.executescript(statements)


def test_a_data_folder_of_the_first_format_opens_whole(old, tmp_path):
    old.run("verify")
    old.python(EXPORT)

    for name in ("timeline", "spans", "decisions", "tag"):
        assert as_before(tmp_path / f"{name}.csv"), name


def test_a_log_of_the_first_format_is_read_again_to_the_same_values(old, tmp_path):
    old.python(
        "from apps.datasets.models import CoalLog\n"
        "from apps.datasets.table_services import read_outdated_log\n"
        "from apps.jobs.foreground import run_in_foreground\n"
        "from apps.jobs.models import Job\n"
        "before = CoalLog.objects.first()\n"
        "run_in_foreground(lambda: read_outdated_log() or Job.objects.first())\n"
        "after = CoalLog.objects.first()\n"
        "assert before.summary and before.summary.items() <= after.summary.items()\n"
        "assert [each['role'] for each in after.table.preview['columns']] == ['time', 'value']"
    )
    old.python(EXPORT)

    assert as_before(tmp_path / "timeline.csv")


def test_a_model_of_the_first_format_imports_and_decides_as_it_did(old, tmp_path):
    old.python(
        "import shutil; from apps.datasets.models import Recording\n"
        "shutil.copy(Recording.objects.first().stored.path, 'video.mp4')"
    )

    old.run("model", "import", FORMAT_1 / "model.zip")
    old.run("burner", "classify", "video.mp4", "--model=F3:2", "--output=new.csv")

    then, now = (
        [row["state"] for row in read_csv(path)]
        for path in (FORMAT_1 / "timeline.csv", tmp_path / "new.csv")
    )
    assert now == then


def test_an_upgrade_copies_the_database_first(old):
    in_the_database(
        old, "DROP TABLE django_session; DELETE FROM django_migrations WHERE app = 'sessions'"
    )

    old.run("verify")

    (copy,) = (old.folder / "database").glob("before-upgrade-*.sqlite3")
    with closing(sqlite3.connect(copy)) as database:
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
    assert "datasets_picture" in tables
    assert "django_session" not in tables


def test_data_from_a_newer_release_are_refused(old):
    in_the_database(
        old,
        "INSERT INTO django_migrations VALUES (9999, 'fire', '9999_later', '2099-01-01')",
    )

    assert "stored by a newer FlameWeb" in old.attempt("verify").stderr


@pytest.mark.parametrize("kind", ["burner", "fire"])
def test_every_part_of_a_full_bundle_of_the_first_format_finds_its_place(installation, kind):
    """Its weights are zero, which makes it small enough to keep."""
    assert "Saved" in installation.run("model", "import", FORMAT_1 / f"zeroed-{kind}.zip")
