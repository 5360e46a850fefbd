from dataclasses import replace
from datetime import timedelta

import pytest

from apps.burner import scoring
from apps.burner.models import Run
from ml.readers.clips import clip
from ml.readers.video import Video

JSON = "application/json"


@pytest.fixture
def train(api, work, imported, campaign_files, monkeypatch):
    monkeypatch.setattr(scoring, "BLOCK_S", 50)  # so that the 130 s span several blocks

    def run(dataset=None, **settings):
        request = {
            "dataset": (dataset or imported(*campaign_files)).pk,
            "name": "F3",
            "method": "handcrafted",
        }
        assert api.post("/api/v1/burner/trainings/", request | settings, JSON).status_code == 202
        return Run.objects.get(pk=work().result["run"])

    return run


@pytest.fixture
def classify(api, work):
    def run(dataset, version):
        request = {"dataset": dataset.pk, "version": version.pk}
        assert api.post("/api/v1/burner/runs/", request, JSON).status_code == 202
        return Run.objects.get(pk=work().result["run"])

    return run


@pytest.fixture
def label(api):
    def span(dataset, start_s, end_s, state):
        given = {"start_s": start_s, "end_s": end_s, "state": int(state)}
        given["recording"] = dataset.recordings.get().pk
        assert api.post("/api/v1/span-labels/", given).status_code == 201

    return span


@pytest.fixture(scope="session")
def other_day_files(campaign, tmp_path_factory):
    """The same turndown a day later, with a log whose clock is 20 s behind."""
    day = replace(campaign, start=campaign.start + timedelta(days=1), lag_s=23, seed=1)
    return day.render(tmp_path_factory.mktemp("other day"))


@pytest.fixture(scope="session")
def excerpt(campaign_files, tmp_path_factory):
    """Seconds 40 to 100 of the campaign, encoded again, and named by their own start."""
    path = tmp_path_factory.mktemp("excerpt") / "F3_20250106080040.mp4"
    path.write_bytes(clip(Video(campaign_files[0]), 40, 60))
    return path
