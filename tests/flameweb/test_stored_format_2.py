"""A data folder and exports with bundles of format 2. Never make these files anew."""

import zipfile
from pathlib import Path

import pandas as pd
import pytest

import flameweb
from tests.flameweb.test_stored_plant import COPY_INPUTS

FORMAT_2 = Path(__file__).parents[1] / "formats" / "2"


def test_its_stored_and_exported_models_give_the_answers_that_they_gave(installation, tmp_path):
    zipfile.ZipFile(FORMAT_2 / "data.zip").extractall(installation.folder)
    installation.run("verify")
    installation.python(COPY_INPUTS)

    installation.run("fire", "classify", "yard", "--model=Fire:2", "--output=fire.csv")
    installation.run("burner", "classify", "video.mp4", "--model=F3:4", "--output=burner.csv")

    then = pd.read_csv(FORMAT_2 / "fire.csv")
    exported = flameweb.load(FORMAT_2 / "fire.zip").predict(tmp_path / "yard")
    for now in (pd.read_csv(tmp_path / "fire.csv"), exported):
        for column in ("path", "label", "domain", "needs_review"):
            assert list(now[column]) == list(then[column])
        for column in ("p_fire", "p_first", "p_second", "p_opinion"):
            assert list(now[column]) == pytest.approx(list(then[column]), abs=1e-3)
    then = pd.read_csv(FORMAT_2 / "burner.csv")
    exported = flameweb.load(FORMAT_2 / "burner.zip").predict(tmp_path / "video.mp4")
    for now in (pd.read_csv(tmp_path / "burner.csv"), exported):
        # The auto-encoder's rounding depends on the processor, which can move a change by a second.
        assert (now["state"] != then["state"]).sum() <= 2
