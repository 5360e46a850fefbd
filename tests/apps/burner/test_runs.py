"""These use the hand-crafted method where they can, since it has no network to train."""

import csv
import io
import re
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from apps.burner import services, studies
from apps.burner.models import Run, Study
from apps.burner.second_rows import SecondRows
from apps.burner.timeline.axis import Axis, lane
from apps.datasets.models import Dataset, Recording
from apps.registry.models import ModelKind, ModelVersion
from apps.registry.services import find_version
from ml.burner.features.autoencoder import Encoder
from ml.burner.recipe import BurnerMethod
from ml.errors import InputError
from ml.labels import State
from ml.readers.frames import Clock


def test_a_training_makes_a_numbered_version_that_records_what_made_it(train, api):
    first = train(seed=7)
    train(first.dataset)

    version = api.get(f"/api/v1/model-versions/{first.version_id}/").json()

    assert (version["number"], version["seed"], version["settings"]["method"]) == (
        1,
        7,
        "handcrafted",
    )
    assert version["data"]["recordings"][0]["sha256"] == first.dataset.recordings.get().stored_id
    assert version["data"]["logs"][0]["tag"] == "COAL_RATE"
    assert version["metrics"]["with_lag"]["accuracy"]["value"] > 0.9
    assert first.trained_on_s == 130
    assert [find_version(ModelKind.BURNER, name).number for name in ("F3", "F3:1")] == [2, 1]
    with pytest.raises(InputError, match="There are: F3:2, F3:1"):
        find_version(ModelKind.BURNER, "F4")


def test_seconds_episodes_and_csv_agree(train, api):
    url = f"/api/v1/burner/runs/{train().pk}/"

    page = api.get(f"{url}seconds/?offset=45&limit=70").json()
    table = list(
        csv.DictReader(
            io.StringIO(api.get(f"{url}csv/", headers={"Accept": "text/csv"}).getvalue().decode())
        )
    )
    episodes = api.get(f"{url}episodes/").json()["results"]

    assert page["count"] == len(table) == 130
    assert [row["offset_s"] for row in page["results"]] == list(range(45, 115))
    assert [row["state"] for row in page["results"]] == [row["state"] for row in table[45:115]]
    assert [e["state"] for e in episodes for _ in range(e["start_s"], e["end_s"])] == [
        r["state"] for r in table
    ]
    assert (table[70]["time"], table[70]["state"]) == ("2025-01-06T08:01:10+00:00", "unstable")


def test_with_no_log_there_is_a_timeline_and_a_request_to_check_the_names(
    train, imported, campaign_files, engineer
):
    run = train(imported(campaign_files[0]))

    assert run.scores == {}
    assert run.seconds["unstable"] == pytest.approx(26, abs=4)
    assert "Check the names" in engineer.get(run.get_absolute_url()).text
    engineer.post(
        f"/burner/models/{run.version_id}/names/",
        {f"state_{n}": s for n, s in enumerate(run.version.details["names"])},
    )
    assert "Check the names" not in engineer.get(run.get_absolute_url()).text


def test_swapping_names_makes_a_new_version_and_leaves_the_old_one(train, engineer, work):
    run = train()
    swapped = {
        f"state_{n}": {0: 1, 1: 0, 2: 2}[s] for n, s in enumerate(run.version.details["names"])
    }

    engineer.post(f"/burner/models/{run.version_id}/names/", swapped)
    new = Run.objects.get(pk=work().result["run"])

    assert (new.version.number, new.version.parent) == (2, run.version)
    assert (new.seconds["stable"], new.seconds["semi_stable"]) == (
        run.seconds["semi_stable"],
        run.seconds["stable"],
    )


def test_the_region_drawn_for_a_burner_travels_with_its_model(
    train, imported, campaign_files, engineer
):
    dataset = imported(*campaign_files)
    mask = '{"masks": [{"left": 0, "top": 0, "right": 1, "bottom": 0.2}]}'
    engineer.post(f"/burner/campaigns/{dataset.pk}/view/", {"view": mask})

    assert train(Dataset.objects.get()).version.settings["view"]["masks"][0]["bottom"] == 0.2


def test_the_timeline_gives_just_the_stretch_asked_for_and_its_frames(train, engineer):
    run = train()

    data = engineer.get(f"/burner/runs/{run.pk}/timeline.json?start=65&end=75").json()
    frames = [
        engineer.get(f"/data/recordings/{data['axis']['recordings'][0]['id']}/{s}.jpg")
        for s in (10, 70)
    ]

    assert data["lanes"]["model"] == data["lanes"]["log"] == [[2, 65, 75]]
    assert data["traces"]["coal_rate"] == [0] * 10
    alight, out = (np.mean(Image.open(io.BytesIO(frame.content))) for frame in frames)
    assert alight > 1.3 * out


def test_zooming_out_never_hides_a_one_second_flame_out():
    axis = Axis([Recording(pk=1, duration_s=200_000)])
    states = np.zeros(200_000, np.int8)
    states[40_050:40_060] = [2, *[3] * 9]

    assert lane(axis.stretches(axis.joined([states])), 0, 200_000) == [
        (0, 0, 40_000),
        (2, 40_000, 40_100),
        (0, 40_100, 200_000),
    ]


def test_a_campaign_with_results_cannot_be_discarded(train, api):
    response = api.delete(f"/api/v1/datasets/{train().dataset_id}/")

    assert response.status_code == 400
    assert "F3 v1" in response.json()["detail"]


@pytest.mark.networks
def test_one_job_compares_every_method_and_any_can_be_kept(
    imported, campaign_files, engineer, work
):
    dataset = imported(*campaign_files)
    request = {"kind": "methods", "test_dataset": dataset.pk, "preset": "quick"}

    engineer.post(f"/burner/campaigns/{dataset.pk}/study/", request)
    study = Study.objects.get(pk=work().result["study"])
    engineer.post(f"/burner/studies/{study.pk}/keep/", {"method": "cae-gmm"})
    keeping = work()

    rows = {row["method"]: row for row in study.results["test"]["methods"]}
    assert list(rows) == list(BurnerMethod)
    assert (
        "holds video that the models were trained on" in engineer.get(study.get_absolute_url()).text
    )
    assert ModelVersion.objects.get().metrics["with_lag"] == rows["cae-gmm"]["scores"]["with_lag"]
    assert keeping.losses == {}


@pytest.mark.networks
def test_the_latent_study_shows_originals_above_each_sizes_reconstructions(
    imported, campaign_files, engineer, work, monkeypatch
):
    monkeypatch.setattr(studies, "LATENT_SIZES", (2, 1024))
    request = {"kind": "latent_sizes", "preset": "quick"}

    engineer.post(f"/burner/campaigns/{imported(campaign_files[0]).pk}/study/", request)
    study = Study.objects.get(pk=work().result["study"])

    small, large = study.results["trials"]
    sheet = engineer.get(f"/burner/studies/{study.pk}/sheet.jpg").content
    assert small["error"] > large["error"]
    assert f"{large['error']:.5f}" in engineer.get(study.get_absolute_url()).text
    assert Image.open(io.BytesIO(sheet)).size == (8 * 128, 3 * 128)


def test_a_video_is_decoded_once_however_often_it_is_imported_and_used(
    train, imported, campaign_files, calls, settings, tmp_path
):
    settings.CACHE_DIR, decoded = tmp_path, calls(Clock, "offset_of")

    first, again = train().dataset, train(imported(*campaign_files)).dataset

    assert len(decoded) == pytest.approx(130 * 8, abs=10)  # a few more, for stills of the states
    measured = ("frames", "duration_s", "width", "height", "start")
    assert again.recordings.values(*measured).get() == first.recordings.values(*measured).get()


@pytest.mark.networks
def test_another_method_on_the_same_video_encodes_no_frame_again(train, calls):
    first = train(method="guided", preset="quick")
    encodings = calls(Encoder, "forward")

    again = train(first.dataset, method="unsupervised", preset="quick")

    assert not encodings
    assert again.scores["with_lag"]["accuracy"]["value"] > 0.85


@pytest.mark.networks
def test_steady_running_alone_trains_a_model_that_says_what_it_has_never_seen(
    train, classify, imported, campaign, campaign_files, engineer, tmp_path
):
    video, _ = replace(campaign, feed=((0, 63), (60, 63)), seed=3).render(tmp_path)
    run = train(imported(video), method="robust", preset="quick")
    version = run.version

    page = engineer.get(version.get_absolute_url()).text

    assert "has never seen this burner go out" in page
    assert "Confirm that this flame is stable" in page
    assert not re.search("<select|auto-encoder|Latent units|Gaussians", page)
    assert "taken to be stable" in engineer.get(run.get_absolute_url()).text
    with pytest.raises(InputError, match="cannot be renamed"):
        services.name_states(version, [State.UNSTABLE, State.SEMI_STABLE, State.STABLE], user=None)
    engineer.post(f"/burner/models/{version.pk}/names/")
    assert "Check the names" not in engineer.get(run.get_absolute_url()).text
    assert ModelVersion.objects.count() == 1
    rows = SecondRows(classify(imported(*campaign_files), version))
    steady, out = rows[15:16] + rows[70:71]
    assert (steady["state"], steady["view"], steady["firing"]) == ("stable", "ok", True)
    assert (out["state"], out["stability"], out["causes"]) == ("unstable", 0, "out")
