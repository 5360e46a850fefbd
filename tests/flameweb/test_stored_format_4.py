"""A data folder with bundles of format 4, smoke labels, boxes and zones. Never make it anew."""

import json
import zipfile
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import flameweb
from tests.installation import read_csv

FORMAT_4 = Path(__file__).parents[1] / "formats" / "4"
READ = """
import json, shutil
from pathlib import Path
from django.test import Client
from apps.accounts.models import User
from apps.datasets.models import Picture
from apps.registry.ready_model import ready_version
client = Client(SERVER_NAME="localhost")
client.force_login(User.objects.get(username="pat"))
Path("stored.csv").write_bytes(client.get("/api/v1/fire/runs/3/csv/").getvalue())
labelled = Picture.objects.filter(dataset=1)
for picture in labelled.filter(path__endswith=" 1.jpg"):
    shutil.copy(picture.stored.path, picture.path)
print(json.dumps({
    "ready": str(ready_version()),
    "plumes": labelled.filter(smoke=True, boxes__label="smoke").count(),
    "area": client.get("/api/v1/cameras/1/zones/").json(),
}))
"""


def test_its_models_decisions_labels_and_zones_are_as_they_were(installation, tmp_path):
    zipfile.ZipFile(FORMAT_4 / "data.zip").extractall(installation.folder)
    installation.run("verify")
    found = json.loads(installation.python(READ))
    installation.run("model", "export", "fire", "refitted", "refitted.zip")

    assert (found["ready"], found["plumes"]) == ("ready v1", 14)
    assert found["area"]["masks"] == [{"left": 0.125, "top": 0.25, "right": 0.25, "bottom": 0.5}]
    written = read_csv(FORMAT_4 / "fire.csv")
    stored = read_csv(tmp_path / "stored.csv")
    assert [{name: row[name] for name in written[0]} for row in stored] == written

    exported = flameweb.load(tmp_path / "refitted.zip")
    in_float32 = replace(exported.model, compute=replace(exported.model.compute, bfloat16=False))
    now = replace(exported, model=in_float32).predict(sorted(tmp_path.glob("*.jpg")))
    then = pd.read_csv(FORMAT_4 / "fire.csv", index_col="path").loc[now["path"]]
    assert set(then["smoke"]) == {True, False}
    for column in ("p_fire", "p_smoke"):
        assert list(now[column]) == pytest.approx(list(then[column]), abs=0.005)
    for ours, theirs in zip(now["boxes"], then["boxes"], strict=True):
        assert json.loads(ours) == [pytest.approx(box, abs=0.005) for box in json.loads(theirs)]
