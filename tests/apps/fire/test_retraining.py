import importlib
from datetime import timedelta

import numpy as np
import pytest
from django.apps import apps
from django.core.management import call_command
from django.db import connection
from django.utils import timezone

from apps.datasets.models import Dataset, DatasetKind, Picture
from apps.fire.models import ModelDataset, PlannedSamples, Run
from apps.jobs.models import Job, Status
from apps.registry.models import ModelVersion
from tests.apps.fire_runs import add_fire_run, image_set
from tests.samples import camera_still, encoded, scene, write_zip

JSON = "application/json"
QUICK = {"name": "Yard", "preset": "quick", "method": "paper"}


def on_fire(number):
    return 5 <= number % 25 < 15


@pytest.fixture
def stills(imported, tmp_path):
    def dataset(numbers, *, labelled=True):
        folders = ("non_fire", "fire") if labelled else ("yard", "yard")
        members = {
            f"{folders[on_fire(n)]}/{n}.jpg": encoded(camera_still(n, fire=on_fire(n)))
            for n in numbers
        }
        path = write_zip(tmp_path / f"from {numbers[0]}.zip", members)
        return imported(path, kind=DatasetKind.IMAGES)

    return dataset


@pytest.fixture
def first(stills, api, work, pretrained):
    api.post("/api/v1/fire/trainings/", {"dataset": stills(range(25)).pk, **QUICK})
    return ModelVersion.objects.get(pk=work().result["version"])


def number_of(path):
    return int(path.rpartition("/")[2].removesuffix(".jpg"))


def label_truly(api, dataset):
    for fire, label in ((True, "fire"), (False, "non_fire")):
        ids = [p.pk for p in dataset.pictures.all() if on_fire(number_of(p.path)) == fire]
        assert (
            api.post("/api/v1/answers/", {"pictures": ids, "label": label}, JSON).status_code == 200
        )


def samples(version, *splits):
    chosen = version.training_samples.filter(split__in=splits)
    return {number_of(path): label for path, label in chosen.values_list("picture__path", "label")}


def plan_of(api, version, query=""):
    return api.get(f"/api/v1/fire/retrainings/{version.pk}/{query}").json()


@pytest.mark.networks
@pytest.mark.parametrize("live", [False, True], ids=["uploaded", "kept live"])
@pytest.mark.slow
def test_a_camera_is_learnt_as_its_plan_listed_and_is_tested_on_later_pictures(
    first, stills, api, engineer, work, live
):
    later = stills(range(25, 50), labelled=False)
    if live:
        Dataset.objects.filter(pk=later.pk).update(kept_live=True)
        for picture in later.pictures.all():
            at = timezone.now() + timedelta(minutes=number_of(picture.path))
            later.pictures.filter(pk=picture.pk).update(taken_at=at)
    api.post("/api/v1/fire/runs/", {"dataset": later.pk, "version": first.pk})
    counts = api.get(f"/api/v1/fire/runs/{work().result['run']}/").json()["counts"]
    label_truly(api, later)

    plan = plan_of(api, first)
    notice = engineer.get(f"/fire/models/{first.pk}/new-labels/").text
    api.post("/api/v1/fire/retrainings/", {"version": first.pk, "digest": plan["digest"]})
    api.post("/api/v1/answers/", {"pictures": [later.pictures.first().pk], "label": "fire"}, JSON)
    deletion = engineer.post(f"/data/{later.pk}/delete/", follow=True).text
    job = work()

    second = ModelVersion.objects.get(pk=job.result["version"])
    tested = [13, 14, 22, 23, 24, 38, 39, 47, 48, 49]
    assert (counts["overlap"], counts["same_scene"]) == (0, 25)
    assert [(s["labels"], s["new"]) for s in plan["sources"]] == [
        ({"fire": 8, "non_fire": 12}, new) for new in (0, 20)
    ]
    assert f"20 in {later}" in notice
    assert "in use by: Train Yard" in deletion
    assert sorted(samples(second, "test")) == tested
    assert samples(second, "train", "validation") == {
        n: "fire" if on_fire(n) else "non_fire" for n in range(50) if n not in tested
    }
    assert [source["new"] for source in plan_of(api, second)["sources"]] == [0, 1]
    assert not PlannedSamples.objects.exists()
    for url in (job.result_url, f"/fire/models/{second.pk}/compare/?dataset={later.pk}"):
        page = engineer.get(url)
        assert (page.context["outcome"]["total"], page.context["outcome"]["overlap"]) == (5, 0)
        assert "later pictures of the same scene" in page.text
    for url in (second.get_absolute_url(), f"/fire/runs/{job.result['run']}/"):
        assert "later pictures of the same scene" in engineer.get(url).text


@pytest.mark.networks
def test_a_camera_that_was_moved_whole_into_the_test_split_recovers(first, api, work):
    Picture.objects.update(split="test")
    Run.objects.get().decisions.update(trained_on=True)

    assert "test split loses 20 images" in " ".join(plan_of(api, first)["sources"][0]["notes"])
    api.post("/api/v1/fire/retrainings/", {"version": first.pk})
    job = work()

    tested = Picture.objects.filter(split="test").values_list("path", flat=True)
    assert sorted(map(number_of, tested)) == [13, 14, 22, 23, 24]
    assert not Run.objects.filter(job=job, decisions__trained_on=True).exists()
    assert Run.objects.filter(job=job, version=first).exists()


@pytest.mark.networks
def test_the_command_says_what_a_test_on_one_camera_shows(stills, tmp_path, capsys, pretrained):
    stills(range(25))

    options = [f"--{name}={value}" for name, value in QUICK.items()]
    call_command("fire", "train", str(tmp_path / "from 0.zip"), *options)

    assert "later pictures of the same scene" in capsys.readouterr().err


@pytest.fixture
def untrained(stills):
    """A version that has learnt nothing yet, and a second set that it has classified."""
    version = add_fire_run(stills(range(25)), [0.5] * 25).version
    other = stills(range(25, 50))
    ModelDataset.objects.create(model=version.name, dataset=other)
    return version, other


def test_a_plan_says_what_it_leaves_out_and_why(untrained, api):
    version, other = untrained
    assert [source["chosen"] for source in plan_of(api, version)["sources"]] == [True, False]
    ids = list(other.pictures.values_list("pk", flat=True))
    api.post("/api/v1/answers/", {"pictures": ids[:2], "label": "fire"}, JSON)
    Picture.objects.filter(pk=ids[2]).update(disputed=True)

    own, source = plan_of(api, version)["sources"]

    assert "Held out for testing: 5 images." in own["notes"]
    assert (source["chosen"], source["labels"]) == (True, {"fire": 2, "non_fire": 0})
    assert "settles a conflict: 1 image." in source["notes"][0]
    assert "from a folder or a table: 22 images." in source["notes"][1]
    assert not plan_of(api, version, f"?datasets={own['dataset']}")["sources"][1]["chosen"]


def test_a_plan_is_refused_once_its_labels_change_or_its_set_is_kept_for_testing(
    untrained, api, work
):
    version, other = untrained
    request = {"version": version.pk, "digest": plan_of(api, version)["digest"]}
    label_truly(api, other)

    assert "have changed" in api.post("/api/v1/fire/retrainings/", request).json()["detail"]
    api.post("/api/v1/fire/retrainings/", {"version": version.pk})
    Dataset.objects.filter(pk=other.pk).update(test_only=True)
    assert "held out for testing" in work(expect=Status.FAILED).error
    assert "kept for testing" in plan_of(api, version, f"?datasets={other.pk}")["problem"]
    assert Job.objects.filter(kind="fire.train").count() == 1


def test_the_upgrade_lets_only_a_split_that_training_chose_grow(imported, tmp_path):
    def trained_on(name, paths, table=None):
        members = {path: encoded(scene(n, fire=True)) for n, path in enumerate(paths)}
        members |= {"labels.csv": table} if table else {}
        dataset = imported(write_zip(tmp_path / f"{name}.zip", members), kind=DatasetKind.IMAGES)
        dataset.pictures.filter(path=paths[0]).update(split="test")
        add_fire_run(dataset, np.full(2, 0.5))
        return dataset

    chosen = trained_on("plain", ["fire/a.jpg", "fire/b.jpg"])
    trained_on("folders", ["Testing/fire/a.jpg", "fire/b.jpg"])
    trained_on("table", ["a.jpg", "b.jpg"], "file,label,split\na.jpg,fire,test\nb.jpg,fire,train")
    image_set(2).pictures.update(split="test")

    migration = importlib.import_module("apps.fire.migrations.0006_mark_automatic_splits")
    migration.mark_automatic_splits(apps, connection.schema_editor())

    assert list(Dataset.objects.filter(automatic_split=True)) == [chosen]
