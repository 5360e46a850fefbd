"""A whole plant, as the first release stored it. tests/formats/README.md describes it."""

import json
import zipfile
from pathlib import Path

import pytest

from tests.installation import read_csv

FULL = Path(__file__).parents[1] / "formats" / "1" / "full"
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

    for name in paths:
        then = read_csv(FULL / name)[0]  # later releases may add columns
        assert columns(tmp_path / name, *then) == columns(FULL / name, *then), name


def test_its_models_give_the_answers_that_they_gave(old, tmp_path):
    old.run("verify")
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
