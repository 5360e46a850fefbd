"""A data folder and an export with a bundle of format 3. Never make these files anew."""

import zipfile
from pathlib import Path

import pandas as pd
import pytest

import flameweb
from tests.installation import read_csv

FORMAT_3 = Path(__file__).parents[1] / "formats" / "3"
READ = """
import shutil
from pathlib import Path
from django.test import Client
from safetensors.numpy import load
from apps.accounts.models import User
from apps.datasets.models import Recording
from apps.monitoring.models import AcceptedView
from ml.burner.camera.view_reference import ViewReference
shutil.copy(Recording.objects.latest("pk").stored.path, "fouling.mp4")
assert ViewReference.from_arrays(load(bytes(AcceptedView.objects.get().arrays))).has_scenery
client = Client(SERVER_NAME="localhost")
client.force_login(User.objects.get())
tags = "&".join(f"tag=camera.North.{name}" for name in ("stability", "causes", "view"))
for name, path in {"stored": "burner/runs/2/csv/", "tags": f"tags/changes/?{tags}&format=csv"}.items():
    Path(f"{name}.csv").write_bytes(client.get(f"/api/v1/{path}").getvalue())
"""  # noqa: E501


def test_its_model_timeline_and_tags_give_the_answers_that_they_gave(installation, tmp_path):
    zipfile.ZipFile(FORMAT_3 / "data.zip").extractall(installation.folder)
    installation.run("verify")
    installation.python(READ)

    assert read_csv(tmp_path / "tags.csv") == read_csv(FORMAT_3 / "tags.csv")
    then = pd.read_csv(FORMAT_3 / "burner.csv")
    exported = flameweb.load(FORMAT_3 / "burner.zip").predict(tmp_path / "fouling.mp4")
    assert set(then["view"]) == {"ok", "dirty"}
    for now in (pd.read_csv(tmp_path / "stored.csv"), exported):
        for column in ("state", "view"):
            assert list(now[column]) == list(then[column])
        assert list(now["stability"]) == pytest.approx(list(then["stability"]), abs=1)
