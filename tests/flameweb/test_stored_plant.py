"""A whole plant, as the first release stored it. tests/formats/README.md describes it."""

import base64
import hmac
import json
import re
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.installation import Installation, eventually, read_csv
from tests.peers import mjpeg_camera, webhook
from tests.samples import encoded

FULL = Path(__file__).parents[1] / "formats" / "1" / "full"
DATABASE = Path("database", "flameweb.sqlite3")
SECRETS = json.loads((FULL / "secrets.json").read_text())
DOWNLOAD = """
from pathlib import Path
from django.test import Client
client = Client(SERVER_NAME="localhost", headers={{"Authorization": "Bearer {token}"}})
for name, path in {paths}.items():
    Path(name).write_bytes(client.get(f"/api/v1/{{path}}").getvalue())
"""
COPY_INPUTS = """
import shutil
from pathlib import Path
from apps.datasets.models import Picture, Recording
shutil.copy(Recording.objects.first().stored.path, "video.mp4")
Path("yard").mkdir()
for picture in Picture.objects.filter(source="yard"):
    shutil.copy(picture.stored.path, picture.path)
"""


@pytest.fixture
def old(installation):
    zipfile.ZipFile(FULL / "data.zip").extractall(installation.folder)
    return installation


def columns(path, *names):
    return [[row[name] for name in names] for row in read_csv(path)]


def test_its_tags_results_labels_and_lessons_are_unchanged(old, tmp_path):
    paths = {
        "tags.csv": "tags/changes/?tag=*.state&format=csv",
        "handcrafted.csv": "burner/runs/1/csv/",
        "guided.csv": "burner/runs/2/csv/",
        "yard.csv": "fire/runs/2/csv/",
        "lessons.csv": "model-versions/3/lessons/",
        "labels.csv": "datasets/4/labels/",
    }
    old.run("verify")

    old.python(DOWNLOAD.format(token=SECRETS["tokens"]["historian"], paths=paths))

    assert in_the_database(old, "SELECT count(*) FROM datasets_vote") == [(5,)]
    rates = in_the_database(old, "SELECT rate FROM monitoring_coalsample ORDER BY time_s")
    assert rates == [(58.2,), (57.9,), (None,)]
    for name in paths:
        then = read_csv(FULL / name)[0]  # later releases may add columns
        assert columns(tmp_path / name, *then) == columns(FULL / name, *then), name


def test_its_models_give_the_answers_that_they_gave(old, tmp_path):
    old.python(COPY_INPUTS)

    old.run("fire", "classify", "yard", "--model=Fire", "--output=yard.csv")
    old.run("burner", "classify", "video.mp4", "--model=F3:2", "--output=guided.csv")

    decided = ("path", "label", "domain", "decided_by", "needs_review", "reason")
    assert columns(tmp_path / "yard.csv", *decided) == columns(FULL / "yard.csv", *decided)
    for score in ("p_fire", "p_first", "p_second", "p_opinion"):
        now, then = (
            [float(row[score]) for row in read_csv(folder / "yard.csv")]
            for folder in (tmp_path, FULL)
        )
        assert now == pytest.approx(then, abs=1e-3), score
    now, then = (columns(folder / "guided.csv", "state") for folder in (tmp_path, FULL))
    # The auto-encoder's precision depends on the processor, which can move a change by a second.
    assert sum(a != b for a, b in zip(now, then, strict=True)) <= 2


def in_the_database(installation, statement, *parameters):
    with closing(sqlite3.connect(installation.folder / DATABASE)) as database, database:
        return database.execute(statement, parameters).fetchall()


@pytest.mark.slow
def test_its_cameras_destinations_tokens_and_queued_job_work_with_no_password_left_in_clear(
    old, tmp_path
):
    noise = np.random.default_rng(0)

    def jpeg():
        return encoded(Image.fromarray(noise.integers(256, size=(64, 96, 3), dtype=np.uint8)))

    with mjpeg_camera(jpeg) as camera, webhook() as (hook, calls):
        for table, address in (("camera", camera), ("destination", hook)):
            moved = "replace(address, '127.0.0.1:9/', ?) WHERE address LIKE 'http:%'"
            host = f"{address.removeprefix('http://')}/"
            in_the_database(old, f"UPDATE monitoring_{table} SET address = {moved}", host)
        with old.serving() as server:
            server.token = SECRETS["tokens"]["historian"]
            call = calls.get(timeout=90)
            live = "tags/current/?tag=burner.F3.state"
            eventually(lambda: server.api(live)["results"][0]["quality"] != "bad")
            assert server.api(live)["results"][0]["model"] == "F3:1"
            eventually(lambda: not server.api("jobs/?status=queued")["count"])
            eventually(lambda: server.api("jobs/")["results"][0]["status"] == "succeeded")
            versions = {each["name"]: each["version"] for each in server.api("cameras/")["results"]}
            old.run("backup", tmp_path / "backup")

    assert versions == {"North": 1, "South": 1, "Replay": 2}
    key = base64.b64decode(SECRETS["webhook"].removeprefix("whsec_"))
    signed = f"{call.headers['webhook-id']}.{call.headers['webhook-timestamp']}.".encode()
    signature = base64.b64encode(hmac.digest(key, signed + call.body, "sha256")).decode()
    assert call.headers["webhook-signature"] == f"v1,{signature}"
    for path in tmp_path.glob("*/database/*"):
        assert not re.search(rb"camera-word|mqtt-word|hook-key|whsec_", path.read_bytes()), path
    assert old.run("token", "list").splitlines()[1:] == [
        "historian 2  viewer    command line  never",
        "historian    engineer  pat           never",
    ]


def test_out_of_service_gets_an_end_a_camera_its_pin_and_a_waiting_email_its_recipients(old):
    for statement in (
        "UPDATE plant_burner SET out_of_service = name = 'F3'",
        "UPDATE monitoring_camera SET address = 'rtsps://a:b@127.0.0.1:9/' WHERE name = 'North'",
        "UPDATE monitoring_camera SET address = 'rtsp://a:b@127.0.0.1:9/' WHERE name = 'South'",
        "UPDATE monitoring_destination SET address = 'mailto:a@example.com,b@example.com'",
    ):
        in_the_database(old, statement)
    waiting = "FROM monitoring_delivery WHERE due_at IS NOT NULL"
    ((before,),) = in_the_database(old, f"SELECT count(*) {waiting}")

    old.run("verify")

    days_left = "round(julianday(out_of_service_until) - julianday('now'))"
    assert in_the_database(
        old, f"SELECT name, {days_left} FROM plant_burner WHERE out_of_service_reason != ''"
    ) == [("F3", 7)]
    assert in_the_database(
        old, "SELECT name FROM monitoring_camera WHERE pins_first_certificate"
    ) == [("North",)]
    assert in_the_database(old, f"SELECT recipient, count(*) {waiting} GROUP BY 1") == [
        ("a@example.com", before),
        ("b@example.com", before),
    ]
    skips = "SELECT DISTINCT skips_maintenance FROM monitoring_destination"
    assert in_the_database(old, skips) == [(1,)]


def test_its_votes_are_repaired_and_agreement_counts_only_first_votes_on_images_shown(old):
    """It already has an agreement on picture 33, a conflict on 38 and a single vote on 44."""
    ada, bo = 2, 3
    votes = [  # picture, reviewer, label, batch, withdrawn by, settled by
        *[(34, ada, "fire", batch, None, None) for batch in (1, 2)],  # one person, twice
        (35, ada, "fire", 3, None, None),
        (35, bo, "non_fire", 4, 5, None),
        (35, bo, "fire", 5, None, None),  # changed to match
        (36, ada, "fire", 6, None, 8),
        (36, bo, "non_fire", 7, None, 8),
        (36, bo, "non_fire", 9, None, None),  # against the settlement
        *[(each, who, "fire", 10 + who, None, None) for each in (39, 40) for who in (ada, bo)],
    ]
    for picture, reviewer, label, *batches in votes:
        in_the_database(
            old,
            "INSERT INTO datasets_vote (picture_id, reviewer_id, label, batch, withdrawn_by, "
            "settled_by, created_at) VALUES (?, ?, ?, ?, ?, ?, '2027-01-03')",
            *(picture, reviewer, label, *(batch and f"{batch:032x}" for batch in batches)),
        )
    for change in (
        "label = 'fire', labelled_by_id = 2, agreed = 1 WHERE id IN (34, 35, 39, 40)",
        "label = 'fire', labelled_by_id = 1, disputed = 1 WHERE id = 36",
        "`group` = 99 WHERE id IN (39, 40)",  # near-duplicates, of which one was shown
        "agreed = 1 WHERE id = 44",
    ):
        in_the_database(old, f"UPDATE datasets_picture SET {change}")

    old.run("verify")

    pictures = "SELECT id, label, agreed, disputed FROM datasets_picture"
    assert in_the_database(old, f"{pictures} WHERE id IN (34, 35, 36, 38, 44) ORDER BY id") == [
        (34, "", 0, 0),
        (35, "fire", 1, 0),
        (36, "fire", 0, 0),
        (38, "", 0, 1),
        (44, "", 0, 0),
    ]
    counted = "SELECT picture_id, count(DISTINCT label) FROM datasets_vote WHERE in_first_pair"
    assert in_the_database(old, f"{counted} GROUP BY 1") == [(33, 1), (35, 2), (36, 2), (38, 2)]


def test_the_number_of_a_version_that_it_deleted_is_not_used_again(old):
    old.python(COPY_INPUTS)

    said = old.run("burner", "train", "video.mp4", "--name=F3", "--method=handcrafted")

    assert said.startswith("Saved F3:4.")
    assert in_the_database(old, "SELECT max(id) FROM registry_modelversion")[0][0] > 4


def test_a_backup_that_it_made_is_restored_and_is_updated_only_by_its_owner(old, tmp_path):
    shutil.copytree(old.folder, backup := tmp_path / "backup")
    for name in ("flameweb-backup.txt", "left-out.txt"):
        (backup / name).touch()
    other, restored = Installation(tmp_path / "other"), Installation(tmp_path / "restored")
    other.run("token", "create", "first")

    assert "another installation" in other.attempt("backup", backup).stderr
    assert restored.run("restore", backup) == "Restored the database and 51 files.\n"
    assert "--take-over" in restored.attempt("backup", backup).stderr
    old.run("backup", backup)
