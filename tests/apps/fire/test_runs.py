import csv
import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from apps.datasets.models import Dataset, DatasetKind, Picture
from apps.fire.models import Ablation, Run
from apps.jobs.models import Job
from apps.registry.services import load_bundle
from ml.device import Compute
from ml.fire.data.examples import Example
from ml.fire.inference import cascade
from ml.fire.inference.decisions import DecisionRule
from ml.fire.model import ResNetModel
from ml.fire.networks.dinov2 import Dinov2
from ml.fire.networks.dual_arch import DualArchClassNet
from ml.fire.networks.resnet import FirstStage
from ml.fire.training import fitting
from tests.samples import encoded, scene, write_video, write_zip


@pytest.fixture
def image_set(imported):
    return lambda *paths: imported(*paths, kind=DatasetKind.IMAGES)


@pytest.fixture
def train(api, work, image_set, image_zip, pretrained):
    """The networks train once, and come from their checkpoints after that."""

    def run(**settings):
        request = {
            "dataset": image_set(image_zip).pk,
            "name": "Fire",
            "preset": "quick",
            "method": "guarded",
        }
        assert api.post("/api/v1/fire/trainings/", request | settings).status_code == 202
        return Run.objects.get(pk=work().result["run"])

    return run


@pytest.fixture
def classify(api, work, image_set):
    def rows(version, *paths):
        api.post("/api/v1/fire/runs/", {"dataset": image_set(*paths).pk, "version": version.pk})
        url = f"/api/v1/fire/runs/{work().result['run']}/"
        return url, list(csv.DictReader(io.StringIO(api.get(f"{url}csv/").getvalue().decode())))

    return rows


@pytest.mark.networks
def test_a_training_is_scored_on_its_test_folder_and_keeps_that_score(train, api, engineer):
    run = train()
    version, decision = run.version, run.decisions.filter(label="fire").first()

    assert {d.picture.path.split("/")[0] for d in run.decisions.all()} == {"test"}
    assert version.metrics["cascade"]["matrix"] == [[4, 0], [0, 4]]
    assert version.data["images"]["train"] == {"fire": 10, "non_fire": 10}
    assert version.training_samples.count() == 32
    page = engineer.get(version.get_absolute_url()).text
    assert "It needs 297 more" in page
    assert "timm/resnet34.tv_in1k" in page
    assert "under the BSD-3-Clause licence" in page

    api.post(f"/api/v1/pictures/{decision.picture_id}/label/", {"label": "non_fire"})
    assert api.get(f"/api/v1/fire/runs/{run.pk}/").json()["scores"]["cascade"]["false_alarms"] == 1
    version.refresh_from_db()
    assert version.metrics["cascade"]["false_alarms"] == 0


@pytest.mark.networks
def test_the_papers_rule_defers_exactly_what_resnet_is_unsure_of(train):
    p_first = np.array(train(method="paper").decisions.values_list("p_first", flat=True))
    alpha = np.median(np.maximum(p_first, 1 - p_first))

    decisions = train(method="paper", alpha=alpha).decisions.all()

    for decision in decisions:
        unsure = max(decision.p_first, 1 - decision.p_first) <= alpha
        assert (decision.domain == "boundary") == unsure
        assert decision.p_fire == (decision.p_second if unsure else decision.p_first)
        assert decision.p_opinion is None
    assert decisions.filter(domain="boundary").count() == 4


@pytest.mark.networks
def test_a_saved_model_decides_on_new_images_and_video(train, classify, api, tmp_path):
    version = train().version
    (folder := tmp_path / "new").mkdir()
    scene(0, fire=True).save(folder / "learnt.jpg")
    Image.fromarray(np.indices((120, 160)).sum(axis=0) // 8 % 2 == 0).save(folder / "stripes.png")
    clip = [np.asarray(scene(90 + second, fire=second >= 3)) for second in range(7)]
    write_video(folder / "clip.mp4", clip, rate=1)

    url, rows = classify(version, folder)

    frames = [row for row in rows if row["path"] == "new/clip.mp4"]
    stripes = next(row for row in rows if row["path"] == "new/stripes.png")
    assert [row["label"] for row in frames] == ["non_fire"] * 3 + ["fire"] * 4
    assert api.get(f"{url}events/").json()["results"] == [
        {"path": "new/clip.mp4", "start_s": 3, "end_s": 7, "frames": 4, "label": "fire"}
    ]
    assert (stripes["domain"], stripes["reason"]) == ("boundary", "unlike the training images")
    assert all(bool(row["p_opinion"]) == (row["domain"] == "boundary") for row in rows)


@pytest.mark.networks
def test_a_small_flame_in_a_large_picture_is_found_in_a_tile(train, tmp_path):
    # Twenty drawings teach DINOv2 which way fire lies, but never make it 90% sure.
    model = ResNetModel.from_bundle(load_bundle(train().version))
    model = replace(model, ood_detector=None, decision_rule=DecisionRule(min_tile_p_fire=0.5))
    picture = scene(70, fire=False, size=(1600, 1200))
    picture.save(tmp_path / "calm.jpg")
    picture.paste(scene(71, fire=True, size=(240, 240)), (1080, 780))
    picture.save(tmp_path / "far.jpg")

    calm, far = cascade.classify(
        model, [Example(path=tmp_path / name, key=name) for name in ("calm.jpg", "far.jpg")]
    )

    assert calm.label == "non_fire"
    assert far.p_first < 0.5
    assert (far.label, far.reason, far.needs_review) == ("fire", "a small flame in one tile", True)


@pytest.mark.networks
def test_overlap_with_the_training_images_is_marked(train, classify, image_zip, api):
    url, _ = classify(train().version, image_zip)

    assert api.get(url).json()["counts"]["overlap"] == 24


@pytest.mark.networks
@pytest.mark.slow
def test_the_ablation_trains_three_smaller_networks_on_the_same_resnet(train, engineer, work):
    engineer.post(f"/fire/models/{train().version_id}/ablate/")

    job = work()

    complete, *others = Ablation.objects.get().results
    assert set(job.losses) == {
        "Training without CBAM",
        "Training without ECA",
        "Training without FRS",
    }
    assert all(row["parameters"] < complete["parameters"] for row in others)
    assert all(row["alone"]["total"] == 8 for row in others)
    table = engineer.get(f"/fire/ablations/{Ablation.objects.get().pk}/csv/").getvalue().decode()
    rows = list(csv.DictReader(io.StringIO(table)))
    for result in (complete, *others):
        own = [row for row in rows if row["variant"] == result["variant"]]
        for score in ("alone", "cascade"):
            assert sum(row[score] == row["tested_as"] for row in own) == result[score]["hits"]


@pytest.mark.parametrize(
    ("folders", "message"),
    [
        (["fire"], "6 of fire and 0 without"),
        (["Brand", "Wald"], 'whether they show fire: "Brand", "Wald"'),
    ],
)
def test_a_set_that_cannot_be_trained_on_is_refused_before_any_job(
    api, image_set, tmp_path, folders, message
):
    members = {
        f"{folder}/{n}.jpg": encoded(scene(n, fire=True)) for folder in folders for n in range(6)
    }
    dataset = image_set(write_zip(tmp_path / "set.zip", members))

    response = api.post(
        "/api/v1/fire/trainings/", {"dataset": dataset.pk, "name": "Fire", "method": "guarded"}
    )

    assert message in response.json()["detail"]
    assert not Job.objects.filter(kind="fire.train").exists()


@pytest.mark.networks
@pytest.mark.slow
def test_a_retraining_learns_peoples_labels_from_other_sets_and_never_a_test_image(
    train, classify, api, engineer, work, tmp_path
):
    parent = train(method="paper").version
    sets = {
        "reviewed": {"new.jpg": scene(300, fire=True), "copy.jpg": scene(13, fire=True)},
        "kept": {"test.jpg": scene(301, fire=True)},
    }
    for name, scenes in sets.items():
        members = {path: encoded(image, quality=60) for path, image in scenes.items()}
        classify(parent, write_zip(tmp_path / f"{name}.zip", members))
    engineer.post(f"/data/{Dataset.objects.first().pk}/rules/", {"test_only": "on"})
    elsewhere = list(Picture.objects.exclude(dataset=parent.dataset).values_list("pk", flat=True))
    api.post("/api/v1/answers/", {"pictures": elsewhere, "label": "fire"})

    Run.objects.all().delete()
    engineer.post(f"/fire/models/{parent.pk}/retrain/")
    child = Run.objects.get(pk=work().result["run"]).version

    old, new = (
        dict(v.training_samples.values_list("picture__path", "split")) for v in (parent, child)
    )
    assert new.keys() - old.keys() == {"new.jpg"}
    assert {path for path in new if new[path] == "test"} == {p for p in old if old[p] == "test"}
    assert child.parent == parent


@pytest.mark.networks
def test_another_alpha_decodes_no_image_and_runs_no_network_again(train, calls):
    before = train().decisions.order_by("picture__path")
    work = [calls(Example, "read"), calls(FirstStage, "features")]
    work += [calls(DualArchClassNet, "forward"), calls(Dinov2, "forward")]

    after = train(alpha=0.6).decisions.order_by("picture__path")

    assert work == [[], [], [], []]
    assert [each.p_first for each in after] == [each.p_first for each in before]


@pytest.mark.networks
@pytest.mark.skipif(not Compute.detect().prefers_int8, reason="this machine has no use for int8")
@pytest.mark.slow
def test_a_model_that_agrees_in_int8_runs_in_int8_and_its_page_says_so(
    train, engineer, monkeypatch
):
    exact = train().decisions.order_by("picture__path")
    monkeypatch.setattr(fitting, "MIN_VALIDATION_IMAGES", 4)

    run = train()

    page = engineer.get(run.version.get_absolute_url()).text
    assert "int8 number format, the model gave the same answer as in float32 for 4 of 4" in page
    assert ResNetModel.from_bundle(load_bundle(run.version)).precision.int8
    p_exact, p_fast = (
        [d.p_first for d in each] for each in (exact, run.decisions.order_by("picture__path"))
    )
    assert p_fast != p_exact
    assert p_fast == pytest.approx(p_exact, abs=0.05)
