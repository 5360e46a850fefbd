"""Each figure follows the labels, says what it counts, and can be calculated from a download."""

import csv
import io
import re
from html import unescape
from itertools import takewhile

import numpy as np
import pytest
from scipy.stats import binomtest

from apps.accounts.models import User
from apps.datasets.labels import voting
from apps.fire.models import Run
from apps.fire.spot_checks import spot_check_numbers
from apps.registry.models import ModelVersion, TrainingSample
from apps.registry.promotion import promote
from ml.fire.evaluation.scoring import Evaluation
from tests.apps.fire_runs import add_fire_run, image_set

CHANCES = [*np.linspace(0.2, 0.8, 40), *[0.99] * 460]
"""Every image shows fire, so the model is wrong on 20 of the 40 doubtful ones, and 96% right."""


def label(pictures, name):
    voting.answer(list(pictures), name, user=User.objects.get_or_create(username="ada")[0])


def review(run, *, doubtful=40):
    queue = run.decisions.filter(domain="boundary").order_by("-review_priority")[:doubtful]
    label([*queue.values_list("picture", flat=True), *spot_check_numbers(run)], "fire")


def rows_of(client, url):
    return list(csv.DictReader(io.StringIO(client.get(url).getvalue().decode())))


def text_of(client, url):
    return " ".join(re.sub("<[^>]+>", " ", client.get(url).getvalue().decode()).split())


def estimate_from(rows, answer):
    """As docs/fire-method.md describes it, for a queue that is finished."""
    doubtful = [row for row in rows if row["domain"] == "boundary"]
    drawn = sorted((row for row in rows if row["spot_check"]), key=lambda r: int(r["spot_check"]))
    sample = list(takewhile(lambda row: row["given_label"], drawn))
    counted, sampled = (sum(r[answer] != r["given_label"] for r in of) for of in (doubtful, sample))
    low, high = binomtest(sampled, len(sample)).proportion_ci()
    confident = len(rows) - len(doubtful)
    errors = (max(rate * confident, sampled) for rate in (sampled / len(sample), high, low))
    return pytest.approx([1 - (counted + wrong) / len(rows) for wrong in errors])


def figures(estimate):
    return [estimate[name] for name in ("value", "low", "high")]


@pytest.fixture
def run():
    run = add_fire_run(image_set(500), CHANCES)
    promote(run.version, name="Yard", replaces=None, user=None)
    return run


def test_a_reviewed_queue_gives_an_estimate_of_the_whole_set_everywhere(run, engineer, api):
    review(run)

    found = api.get(f"/api/v1/fire/runs/{run.pk}/").json()

    assert found["scores"]["cascade"]["accuracy"]["value"] == 40 / 60
    assert found["whole_set"]["accuracy"]["value"] == pytest.approx(0.96)
    for url in (run.get_absolute_url(), f"/fire/runs/{run.pk}/report/"):
        assert "Estimated accuracy 96.0% of all 500 images (80.5 to 96.0%)" in text_of(
            engineer, url
        )
        assert "The review queue asks for the hard images" in text_of(engineer, url)
    assert "An estimated 96.0% (80.5 to 96.0%) of 500 images" in text_of(engineer, "/")


def test_a_half_done_queue_gives_no_number(run, engineer, api):
    review(run, doubtful=20)

    assert api.get(f"/api/v1/fire/runs/{run.pk}/").json()["whole_set"]["accuracy"] is None
    page = text_of(engineer, run.get_absolute_url())
    assert "Accuracy Not known" in page
    assert "until the doubtful images that have no label (20) are reviewed" in page
    assert "No fair estimate is possible yet" in text_of(engineer, "/")


def test_a_live_cameras_frames_are_never_taken_for_all_that_it_saw(api):
    run = add_fire_run(image_set(30, labels=["fire"] * 30, kept_live=True), [0.99] * 30)

    whole_set = api.get(f"/api/v1/fire/runs/{run.pk}/").json()["whole_set"]

    assert whole_set["accuracy"] is None
    assert "live camera keeps mostly the frames that are hard" in whole_set["notes"][0]


def test_a_runs_figures_can_be_calculated_from_its_csv(run, api):
    review(run)
    label(list(spot_check_numbers(run))[3:5], "non_fire")
    run.decisions.filter(p_fire__lt=0.3).update(trained_on=True)

    found = api.get(f"/api/v1/fire/runs/{run.pk}/").json()
    rows = rows_of(api, f"/api/v1/fire/runs/{run.pk}/csv/")

    assert figures(found["whole_set"]["accuracy"]) == estimate_from(rows, "label")
    assert found["counts"]["overlap"] == sum(row["trained_on"] == "true" for row in rows) > 0
    checked = [row["label"] != row["given_label"] for row in rows if row["spot_check"]]
    assert found["audited_error"]["value"] == np.mean(checked) == 0.1
    for name, score in (
        ("cascade", "p_fire"),
        ("first_stage", "p_first"),
        ("second_stage", "p_second"),
    ):
        pairs = [(row["given_label"], float(row[score]) > 0.5) for row in rows]
        assert found["scores"][name]["matrix"] == [
            [pairs.count((given, said)) for said in (True, False)] for given in ("fire", "non_fire")
        ]
    listed = api.get(f"/api/v1/fire/runs/{run.pk}/decisions/").json()["results"]
    assert [str(each["spot_check"] or "") for each in listed] == [
        row["spot_check"] for row in rows[: len(listed)]
    ]


@pytest.mark.parametrize("reviewed", [0, 1], ids=["the old run's queue", "the new run's queue"])
def test_a_comparison_estimates_both_versions_from_the_queue_that_was_reviewed(engineer, reviewed):
    dataset = image_set(500)
    sets = [CHANCES, [0.99] * 300 + [0.6] * 50 + [0.01] * 150][:: -1 if reviewed else 1]
    old, new = runs = [add_fire_run(dataset, chances) for chances in sets]
    review(runs[reviewed])
    page = f"/fire/models/{new.version_id}/compare/"

    outcome = engineer.get(f"{page}?old={old.version_id}").context["outcome"]
    rows = rows_of(engineer, f"{page}csv/?old={old.version_id}")

    assert outcome["sides"][reviewed]["accuracy"].estimate["value"] == pytest.approx(0.96)
    for side, answer in zip(outcome["sides"], ("old_label", "new_label"), strict=True):
        assert figures(side["accuracy"].estimate) == estimate_from(rows, answer)
        right = [row[answer] == row["given_label"] for row in rows if row["given_label"]]
        assert side["scores"]["accuracy"]["value"] == np.mean(right)
    fixed = [row["old_label"] != row["given_label"] == row["new_label"] for row in rows]
    assert outcome["difference"]["fixed"] == sum(fixed) > 0
    assert "estimate of its accuracy on all 500" in text_of(
        engineer, f"{page}?old={old.version_id}"
    )


@pytest.fixture
def tested():
    """The run that ended a training: 10 test images of fire, of which it missed one."""
    run = add_fire_run(image_set(10, labels=["fire"] * 10), [0.01, *[0.99] * 9])
    Run.objects.update(test_only=True, job=run.version.job)
    ModelVersion.objects.update(metrics=Evaluation(run.decisions.all(), [True] * 10).summary())
    TrainingSample.objects.bulk_create(
        TrainingSample(
            version=run.version, picture=picture, fingerprint=0, split="test", label="fire"
        )
        for picture in run.dataset.pictures.all()
    )
    promote(run.version, name="Yard", replaces=None, user=None)
    return run


def test_scores_follow_the_labels_and_every_cell_opens_what_it_counts(tested, engineer):
    ids = list(tested.dataset.pictures.values_list("pk", flat=True))
    label(ids[1:4], "non_fire")
    label(ids[4:5], "unclear")
    tested.decisions.filter(picture=ids[5]).update(trained_on=True)
    version = tested.version.get_absolute_url()

    assert "50.0% (21.5 to 78.5%) of its test images (8 in all" in text_of(engineer, "/")
    assert "50.0% on test images" in text_of(engineer, "/models/")
    assert "Accuracy on its test images 50.0%" in text_of(engineer, version)
    assert "Accuracy at training 90.0%" in text_of(engineer, version)
    cells = re.findall(r'shade-\d"><a href="([^"]+)">(\d+)<', engineer.get(version).text)
    assert [int(count) for _, count in cells] == [4, 1, 3, 9, 1]
    assert [len(engineer.get(unescape(url)).context["page"]) for url, _ in cells] == [4, 1, 3, 9, 1]
    rows = rows_of(engineer, f"/api/v1/fire/runs/{tested.pk}/csv/")
    assert np.mean([row["label"] == row["tested_as"] for row in rows]) == 0.9


def test_images_that_were_trained_on_are_never_called_unseen(tested, engineer):
    tested.decisions.update(trained_on=True)

    assert "give no fair score" in text_of(engineer, "/")
    assert "90.0%" not in text_of(engineer, "/") + text_of(engineer, "/models/")


def test_without_its_test_run_a_version_shows_its_figure_from_training_if_that_was_fair(
    tested, engineer
):
    tested.delete()

    assert "of its test images at training" in text_of(engineer, "/")
    assert "90.0% on test images, at training" in text_of(engineer, "/models/")
    ModelVersion.objects.update(data={"near_duplicates_of_training_images": {"test": 10}})
    assert "90.0%" not in text_of(engineer, "/")
