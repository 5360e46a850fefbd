from types import SimpleNamespace

import numpy as np
import pytest
from django.core.management import call_command

from apps.burner.models import RegionSuggestion
from apps.burner.region.sampling import choose_seconds
from apps.plant.models import Burner
from apps.plant.services import set_view
from ml.box import Box
from ml.burner.evaluation.ground_truth import GroundTruth
from ml.burner.view import View
from ml.readers.log.series import Series
from tests.samples import write_video

JSON, URL = "application/json", "/api/v1/burner/region-suggestions/"


@pytest.fixture
def suggest(api, work):
    def run(dataset):
        assert api.post(URL, {"dataset": dataset.pk}, JSON).status_code == 202
        return api.get(f"{URL}{work().result['suggestion']}/").json()

    return run


@pytest.fixture
def video_with_a_flame_at_the_top_left(tmp_path):
    pictures = np.full((80, 64, 96, 3), 30, np.uint8)
    pictures[:, 12:26, 16:40] = np.random.default_rng(0).integers(150, 255, (80, 1, 1, 1))
    return write_video(tmp_path / "flame.mp4", list(pictures), rate=10)


def test_a_suggestion_holds_the_flame_and_changes_nothing_until_it_is_accepted(
    suggest, imported, video_with_a_flame_at_the_top_left, api
):
    dataset = imported(video_with_a_flame_at_the_top_left)
    drawn = View(masks=(Box(0, 0.9, 1, 1),))
    set_view(dataset.burner, drawn, user=None)

    found = suggest(dataset)

    region = Box(**found["region"])
    assert region.left <= 16 / 96 < 40 / 96 <= region.right < 0.8
    assert region.top <= 12 / 64 < 26 / 64 <= region.bottom < 0.8
    assert (found["sampled_s"], found["with_coal_rate"]) == (8, False)
    assert Burner.objects.get().view == drawn
    api.post(f"{URL}{found['id']}/accept/", {}, JSON)
    assert Burner.objects.get().view == View(region, drawn.masks)
    adjusted = {"region": {"left": 0, "top": 0, "right": 0.5, "bottom": 0.6}, "masks": []}
    assert api.post(f"{URL}{found['id']}/accept/", adjusted, JSON).json() == adjusted
    assert api.delete(f"/api/v1/datasets/{dataset.pk}/").status_code == 204
    assert api.get(URL).json()["count"] == 0


def test_with_no_flame_there_is_nothing_to_accept(suggest, imported, tmp_path, api, engineer):
    still = [np.full((64, 96, 3), 30, np.uint8)] * 30
    dataset = imported(write_video(tmp_path / "still.mp4", still, rate=10))

    found = suggest(dataset)

    assert found["region"] is None
    assert "no flame was found" in engineer.get(dataset.get_absolute_url()).text
    assert api.post(f"{URL}{found['id']}/accept/", {}, JSON).status_code == 400


def test_the_page_warns_of_a_neighbour_even_with_a_log_since_it_may_be_a_steady_one(
    imported, video_with_a_flame_at_the_top_left, engineer
):
    dataset = imported(video_with_a_flame_at_the_top_left)
    region = {"left": 0, "top": 0, "right": 0.5, "bottom": 0.6}
    dataset.region_suggestions.create(region=region, sampled_s=8, with_coal_rate=True)

    page = engineer.get(dataset.get_absolute_url()).text

    assert "a neighbour's flame can be taken for this one" in page


@pytest.mark.django_db
def test_the_command_prints_an_option_for_training(campaign_files):
    video, log = campaign_files

    printed = call_command("burner", "suggest-region", video, "--burner=F3", f"--log={log}")

    option, *edges = printed.split()
    assert option == "--region"
    assert View(Box(*map(float, edges))).is_cropped
    assert RegionSuggestion.objects.get().with_coal_rate
    assert Burner.objects.get().view == View()


def test_the_samples_of_a_long_steady_campaign_include_its_short_turndown():
    day_s = 86_400
    times_s, rates = np.array([0, day_s + 500, day_s + 530, 2 * day_s]), np.array([60, 0, 60, 60.0])
    log = Series(tag="coal", times_s=times_s, values=rates)
    campaign = SimpleNamespace(
        recordings=[SimpleNamespace(seconds=day_s)] * 2,
        truths=[GroundTruth(start_s=start_s, logs=[log]) for start_s in (0, day_s)],
    )

    chosen = choose_seconds(campaign, lag_s=0)

    assert 100 < len(chosen) <= 200
    assert any(number == 1 and 500 <= offset_s < 530 for number, offset_s in chosen)
