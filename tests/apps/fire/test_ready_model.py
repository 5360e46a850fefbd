"""The ready model, from an empty installation to a refit."""

import csv
import io
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

import flameweb
from apps.fire.models import Run
from apps.fire.training_samples import other_sets
from apps.jobs.models import Job, Status
from apps.monitoring.models import Camera
from apps.registry.models import ModelVersion
from apps.registry.ready_model import ready_version
from apps.registry.services import load_bundle
from ml.fire.methods import model_from_bundle
from ml.fire.siglip.model import Reading
from ml.labels import Hazard
from tests.apps.fire_runs import add_fire_run, image_set
from tests.installation import read_csv
from tests.samples import encoded, scene, write_zip

pytestmark = pytest.mark.networks
JSON = {"content_type": "application/json"}


@pytest.fixture
def yard(tmp_path, pretrained):
    """Fourteen drawn scenes with no labels. The odd ones are of flames."""
    members = {f"{n}.jpg": encoded(scene(n, fire=n % 2)) for n in range(14)}
    return write_zip(tmp_path / "yard.zip", members)


@pytest.fixture
def first_run(api, work, yard):
    """As the home page does it."""
    dataset = api.post("/api/v1/datasets/", {"kind": "images"}).json()["id"]
    api.post(f"/api/v1/datasets/{dataset}/files/", {"file": yard.open("rb")})
    assert api.post("/api/v1/fire/runs/import/", {"dataset": dataset}).status_code == 202
    return Run.objects.get(pk=work().result["run"])


def test_one_job_imports_prepares_and_classifies_and_every_page_opens(
    first_run, api, engineer, work
):
    version, decision = first_run.version, first_run.decisions.first()

    assert (str(version), first_run.decisions.count()) == ("ready v1", 14)
    table = api.get(f"/api/v1/fire/runs/{first_run.pk}/csv/").getvalue().decode()
    for row in csv.DictReader(io.StringIO(table)):
        assert row["smoke"] == str(float(row["p_smoke"]) > 0.5).lower()
        assert (row["domain"] == "boundary") == (row["decided_by"] == "second_stage")
        assert row["label"] == "non_fire" or "fire" in {
            b["label"] for b in json.loads(row["boxes"])
        }
    engineer.post(f"/fire/decisions/{decision.pk}/explain/")
    work()
    assert "The evidence of smoke" in engineer.get(decision.get_absolute_url()).text
    call_command("model", "promote", "fire", "ready")
    model_page = version.get_absolute_url()
    for page in (
        "/",
        "/models/",
        first_run.get_absolute_url(),
        f"{model_page}compare/",
        model_page,
    ):
        assert "ready" in engineer.get(page).text
    assert "nothing to learn from yet" in engineer.get(f"{model_page}retrain/").text

    api.post("/api/v1/fire/runs/", {"dataset": first_run.dataset_id, "version": "ready"})
    assert Run.objects.get(pk=work().result["run"]).version == version


def test_labels_of_one_class_and_of_smoke_refit_it_twice(first_run, api, work, capsys):
    pictures = list(first_run.dataset.pictures.values_list("pk", flat=True))

    def answer(ids, **said):
        assert api.post("/api/v1/answers/", {"pictures": ids, **said}, **JSON).status_code == 200

    answer(pictures[:5], label="non_fire")
    with pytest.raises(SystemExit, match="at least 10 labelled images"):
        call_command("fire", "retrain", "ready")
    answer(pictures[5:], label="non_fire")
    call_command("fire", "retrain", "ready")
    refitted = ModelVersion.objects.get(name="refitted")
    answer(pictures[::2], smoke=True)
    answer(pictures[1::2], smoke=False)
    assert api.get(f"/api/v1/fire/retrainings/{refitted.pk}/").json()["sources"][0]["new"] >= 10
    call_command("fire", "retrain", "refitted")

    second = ModelVersion.objects.get(name="refitted", number=2)
    assert (refitted.parent, second.parent) == (first_run.version, refitted)
    assert refitted.metrics["cascade"]["accuracy"]["value"] == 1
    assert second.metrics["smoke"]["accuracy"]["value"] == 1
    run = api.get(f"/api/v1/fire/runs/{Run.objects.filter(version=second).first().pk}/").json()
    assert run["smoke_scores"] == second.metrics["smoke"]
    assert {each.frozen_weights.get().file_id for each in ModelVersion.objects.all()} == {
        first_run.version.frozen_weights.get().file_id
    }


def test_a_smoke_label_alone_is_learnt_and_a_comparison_counts_smoke(first_run, api, engineer):
    hills, flames = (
        [
            each.pk
            for each in first_run.dataset.pictures.all()
            if int(each.path[:-4].rpartition("/")[2]) % 2 == odd
        ]
        for odd in (0, 1)
    )

    def answer(ids, **said):
        api.post("/api/v1/answers/", {"pictures": ids, **said}, **JSON)

    answer(hills, label="non_fire", smoke=True)
    answer(flames[:5], label="fire")
    answer(flames[5:], smoke=False)
    call_command("fire", "retrain", "ready")

    refitted = ModelVersion.objects.get(name="refitted")
    alone = refitted.training_samples.filter(picture__in=flames[5:])
    assert list(alone.values_list("label", "smoke", "split")) == [("", False, "train")] * 2
    model = model_from_bundle(load_bundle(refitted))
    fire, smoke = (len(model.heads[Reading.FULL, hazard].weights) for hazard in Hazard)
    learnt = refitted.training_samples.exclude(split="test")
    assert (fire, smoke) == (learnt.exclude(label="").count(), learnt.count())

    page = engineer.get(f"{refitted.get_absolute_url()}compare/?old={first_run.version_id}")
    outcome = page.context["outcome"]
    assert [side["scores"]["accuracy"]["value"] for side in outcome["sides"]] == [1, 1]
    assert [side["smoke"]["recall"][0]["value"] for side in outcome["sides"]] == [0, 1]
    assert outcome["difference"]["fixed"] > 0

    def new_labels():
        return api.get(f"/api/v1/fire/retrainings/{refitted.pk}/").json()["sources"][0]["new"]

    before, box = new_labels(), {"label": "fire", "left": 0, "top": 0, "right": 1, "bottom": 0.5}
    boxed = learnt.filter(label="fire").first().picture_id
    api.put(f"/api/v1/pictures/{boxed}/boxes/", {"boxes": [box]}, **JSON)
    assert new_labels() == before + 1


def test_the_command_and_an_export_give_the_same_table(yard, tmp_path):
    call_command("fire", "classify", str(yard), "--model=ready", f"--output={tmp_path / 'out.csv'}")
    call_command("model", "export", "fire", "ready", str(tmp_path / "ready.zip"))

    rows, table = (
        read_csv(tmp_path / "out.csv"),
        flameweb.load(tmp_path / "ready.zip").predict(yard),
    )

    assert list(table) == list(rows[0])
    assert list(table["boxes"]) == [row["boxes"] for row in rows]
    assert list(table["p_smoke"]) == pytest.approx([float(row["p_smoke"]) for row in rows])


def test_a_camera_and_a_rest_client_wait_for_one_preparation(api, engineer, work, pretrained):
    camera = {
        "name": "Yard",
        "new_address": "rtsp://127.0.0.1:1/",
        "model": "ready",
        "keep_days": 1,
    }
    assert engineer.post("/live/cameras/new/", camera).status_code == 302
    image = SimpleUploadedFile("1.jpg", encoded(scene(1, fire=True)))

    response = api.post("/api/v1/fire/decide/", {"model": "ready", "image": image})

    assert (response.status_code, response["Retry-After"]) == (503, "5")
    assert "is being prepared" in response.json()["detail"]
    assert (Job.objects.count(), Camera.objects.get().version) == (1, None)
    assert engineer.get(Camera.objects.get().get_absolute_url()).status_code == 200
    work()
    assert Camera.objects.get().version == ready_version() == ModelVersion.objects.get()


def test_missing_weights_fail_the_job_but_not_the_import(api, work, yard, monkeypatch, tmp_path):
    monkeypatch.setenv("FLAMEWEB_WEIGHTS_DIR", str(tmp_path))
    dataset = api.post("/api/v1/datasets/", {"kind": "images"}).json()["id"]
    api.post(f"/api/v1/datasets/{dataset}/files/", {"file": yard.open("rb")})
    api.post("/api/v1/fire/runs/import/", {"dataset": dataset})

    assert "flameweb weights FOLDER" in work(expect=Status.FAILED).error
    assert api.get(f"/api/v1/datasets/{dataset}/").json()["import_job"] is None
    assert not ModelVersion.objects.exists()


def test_its_name_is_reserved_unless_somebody_already_uses_it(api, work, pretrained):
    dataset = image_set(12, labels=["fire", "non_fire"] * 6)
    training = {"dataset": dataset.pk, "name": "ready"}
    assert "built-in model" in api.post("/api/v1/fire/trainings/", training).json()["detail"]

    add_fire_run(dataset, [0.5] * 12, name="ready")
    api.post("/api/v1/fire/runs/", {"dataset": image_set(1).pk, "version": "ready"})

    assert str(Run.objects.get(pk=work().result["run"]).version) == "ready (built in) v1"
    assert api.post("/api/v1/fire/trainings/", training).status_code == 202


def test_it_and_its_refits_are_offered_the_labels_of_each_others_sets():
    dropped, watched, unrelated = (image_set(2, labels=["fire", "non_fire"]) for _ in range(3))
    ready = add_fire_run(dropped, [0.5] * 2, name="ready").version
    refitted = add_fire_run(watched, [0.5] * 2, name="refitted").version
    add_fire_run(unrelated, [0.5] * 2, name="another")
    ModelVersion.objects.update(dataset=None)
    ModelVersion.objects.filter(pk=refitted.pk).update(parent=ready)

    for version in ModelVersion.objects.exclude(name="another"):
        assert list(other_sets(version)) == [dropped, watched]
