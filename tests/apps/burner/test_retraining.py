"""The hand-crafted method keeps these quick. tests/ml/burner shows that labels improve a model."""

from collections import Counter

import pytest

from apps.burner.models import Run
from apps.burner.services import set_lag
from apps.datasets.models import Dataset
from apps.jobs.models import Job
from apps.plant.services import get_or_create_burner
from apps.registry.models import ModelVersion
from ml.labels import State
from tests.apps.downloads import rows_of

JSON = "application/json"
MASK = '{"masks": [{"left": 0, "top": 0, "right": 1, "bottom": 0.2}]}'


@pytest.fixture
def plan(api):
    def of(version, query=""):
        found = api.get(f"/api/v1/burner/retrainings/{version.pk}/{query}").json()
        return found | {"sources": {each["dataset"]: each for each in found["sources"]}}

    return of


@pytest.fixture
def retrain(api, work):
    def run(version, **given):
        response = api.post("/api/v1/burner/retrainings/", {"version": version.pk, **given}, JSON)
        assert response.status_code == 202, response.json()
        return ModelVersion.objects.get(pk=work().result["version"])

    return run


def learnt(version):
    """What training itself counted, by the id of each campaign."""
    campaigns = version.data["campaigns"]
    return {campaigns[each["campaign"]]["id"]: each for each in version.details["campaigns"]}


def keep_for_testing(api, dataset):
    rules = api.post(f"/api/v1/datasets/{dataset.pk}/rules/", {"test_only": True}, JSON).json()
    assert rules["test_only"]


def test_a_span_on_another_day_is_listed_and_learnt_with_that_days_own_lag(
    train, imported, other_day_files, label, plan, retrain
):
    first, day = train().version, imported(*other_day_files)
    assert not plan(first)["sources"][day.pk]["chosen"]

    label(day, 5, 20, State.STABLE)
    listed = plan(first)["sources"][day.pk]
    second = retrain(first)

    assert (listed["chosen"], listed["new"]) == (True, 15)
    assert list(listed["labels"].values()) == learnt(second)[day.pk]["from_people"] == [15, 0, 0]
    assert [each["lag_s"] for each in learnt(second).values()] == pytest.approx([3, 23], abs=2)
    assert second.bundle_id != first.bundle_id
    assert Run.objects.get(version=second, dataset=day).lag_s == learnt(second)[day.pk]["lag_s"]
    assert [plan(each)["sources"][day.pk]["new"] for each in (first, second)] == [15, 0]


def test_a_first_training_takes_several_campaigns(train, imported, other_day_files):
    day = imported(*other_day_files)

    version = train(other_datasets=[day.pk], lag_s=5).version

    assert [each["seconds"] for each in learnt(version).values()] == [130, 130]
    assert [each["lag_s"] for each in learnt(version).values()] == [5, pytest.approx(23, abs=2)]


def test_what_is_learnt_is_what_was_listed_whatever_is_labelled_meanwhile(
    train, label, plan, api, work
):
    first = train().version
    label(first.dataset, 0, 10, State.STABLE)
    seen = {"version": first.pk, "digest": plan(first)["digest"]}
    assert api.post("/api/v1/burner/retrainings/", seen, JSON).status_code == 202

    label(first.dataset, 10, 20, State.STABLE)
    second = ModelVersion.objects.get(pk=work().result["version"])

    assert learnt(second)[first.dataset_id]["from_people"] == [10, 0, 0]
    assert "have changed" in api.post("/api/v1/burner/retrainings/", seen, JSON).json()["detail"]


def test_the_same_footage_counts_once_and_keeps_the_labels_of_every_copy(
    train, imported, campaign_files, excerpt, label, plan, retrain
):
    first = train().version
    again, part = imported(*campaign_files), imported(excerpt)
    label(again, 0, 8, State.STABLE)
    label(part, 0, 10, State.SEMI_STABLE)

    listed, second = plan(first)["sources"], retrain(first)

    assert "counts once" in " ".join(listed[part.pk]["notes"])
    assert {pk: each["seconds"] for pk, each in learnt(second).items()} == {first.dataset_id: 130}
    assert second.data["recordings"][0]["labels"] == [[0, 0, 8], [1, 40, 50]]
    assert [sum(each["labels"].values()) for each in listed.values()] == [18, 0, 0]
    without_part = plan(first, f"?datasets={first.dataset_id}&datasets={again.pk}")["sources"]
    assert without_part[first.dataset_id]["labels"] == {
        "stable": 8,
        "semi_stable": 0,
        "unstable": 0,
    }


def test_a_copy_of_the_training_footage_is_no_test(
    train, imported, excerpt, classify, label, engineer
):
    version, part = train().version, imported(excerpt)
    label(part, 0, 10, State.SEMI_STABLE)

    run = classify(part, version)
    page = engineer.get(f"/burner/models/{version.pk}/compare/?dataset={part.pk}")

    assert run.trained_on_s == 60
    assert page.context["outcome"] == {"total": 0}


def test_another_burner_at_the_same_time_is_other_footage(
    train, imported, excerpt, classify, label, plan
):
    version, part = train().version, imported(excerpt)
    Dataset.objects.filter(pk=part.pk).update(burner=get_or_create_burner("F4"))
    label(part, 0, 10, State.UNSTABLE)

    run, listed = classify(part, version), plan(version)["sources"]

    assert run.trained_on_s == listed[version.dataset_id]["new"] == 0
    assert (listed[part.pk]["chosen"], listed[part.pk]["new"]) == (False, 10)


def test_footage_kept_for_testing_is_not_learnt_from_any_upload(
    train, imported, campaign_files, excerpt, label, classify, api, engineer
):
    whole, part = imported(*campaign_files), imported(excerpt)
    keep_for_testing(api, part)
    label(part, 0, 10, State.SEMI_STABLE)

    run = train(whole)
    refused = api.post("/api/v1/burner/trainings/", {"dataset": part.pk, "name": "F3"}, JSON)

    assert learnt(run.version)[whole.pk].items() >= {"seconds": 70, "from_people": [0] * 3}.items()
    assert (run.trained_on_s, classify(part, run.version).trained_on_s) == (70, 0)
    assert run.version.metrics["with_lag"]["accuracy"]["total"] <= 70
    assert "is kept for testing" in refused.json()["detail"]
    comparison = engineer.get(f"/burner/models/{run.version_id}/compare/").context
    assert (comparison["comparison"].dataset, comparison["outcome"]["total"]) == (part, 10)


def test_a_new_mask_is_learnt_and_so_is_its_removal(train, retrain, plan, engineer):
    first = train().version
    save = f"/burner/campaigns/{first.dataset_id}/view/"

    engineer.post(save, {"view": MASK})
    notes, second = plan(first)["notes"], retrain(first)
    engineer.post(save, {"view": "{}"})

    assert "region and masks that are now saved" in notes[0]
    assert second.settings["view"]["masks"][0]["bottom"] == 0.2
    assert retrain(second).settings["view"]["masks"] == []


def test_the_form_keeps_the_choice_and_refuses_an_empty_one(
    train, imported, other_day_files, engineer, api
):
    first, day = train().version, imported(*other_day_files)
    form = f"/burner/models/{first.pk}/retrain/"

    assert "Choose at least one campaign" in engineer.post(form, {"digest": "x"}).text
    shown = engineer.post(form, {"digest": "x", "datasets": [first.dataset_id, day.pk]})
    chosen = {"digest": shown.context["plan"].digest, "datasets": [first.dataset_id, day.pk]}
    engineer.post(form, chosen)

    assert Job.objects.first().arguments["datasets"] == chosen["datasets"]
    assert "Train F3" in api.delete(f"/api/v1/datasets/{day.pk}/").json()["detail"]


def test_the_figure_from_training_opens_what_it_counted_then(train, label, engineer):
    version = train().version
    matrix = version.metrics["with_lag"]["matrix"]

    label(version.dataset, 0, 130, State.UNSTABLE)
    cells = engineer.get(version.get_absolute_url()).context["cells"]
    counted = Counter()
    for row in rows_of(engineer.get(f"/burner/models/{version.pk}/counted/")):
        counted[row["label"], row["state"]] += int(row["end_s"]) - int(row["start_s"])

    assert [[engineer.get(cell).context["seconds"] for cell in row] for row in cells] == matrix
    assert counted["stable", "stable"] == matrix[0][0] > 40
    assert counted.total() == version.metrics["with_lag"]["accuracy"]["total"]


def test_a_lag_that_is_cleared_is_estimated_again(train, imported, campaign_files, plan):
    day = imported(*campaign_files)
    set_lag(day, 9, user=None)
    version = train(day).version
    assert "lag of 9 s" in plan(version)["sources"][day.pk]["notes"][1]

    set_lag(day, None, user=None)

    assert "to be estimated" in plan(version)["sources"][day.pk]["notes"][1]


def test_a_campaigns_export_has_the_labels_drawn_on_a_copy(
    imported, campaign_files, excerpt, label, api
):
    whole = imported(campaign_files[0])

    label(imported(excerpt), 2, 10, State.SEMI_STABLE)

    (row,) = rows_of(api.get(f"/api/v1/datasets/{whole.pk}/labels/"))
    assert (row["start_s"], row["end_s"], row["label"]) == ("42", "50", "semi_stable")
