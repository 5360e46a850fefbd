"""A bundle's settings, and not the defaults in the code, decide its model's answers."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import flameweb
from ml.errors import InputError
from tests.samples import scene

FORMAT_2 = Path(__file__).parents[1] / "formats" / "2"


@pytest.fixture(scope="module")
def burner():
    return flameweb.load(FORMAT_2 / "burner.zip")


@pytest.fixture(scope="module")
def fire():
    return flameweb.load(FORMAT_2 / "fire.zip")


@pytest.fixture(scope="module")
def large_image(tmp_path_factory):
    scene(1, fire=True, size=(640, 480)).save(path := tmp_path_factory.mktemp("large") / "1.png")
    return path


def edited(exported, **changes):
    """The model as it is read from a bundle whose manifest has these changes."""
    bundle = exported.model.to_bundle()
    manifest = json.loads(json.dumps(bundle.manifest))
    for name, value in changes.items():
        manifest[name] = manifest[name] | value if isinstance(value, dict) else value
    return replace(exported, model=exported.model.from_bundle(replace(bundle, manifest=manifest)))


def test_a_burner_bundle_sets_the_confidence_the_decoding_and_the_preprocessing(
    burner, campaign_files
):
    before = burner.predict(campaign_files[0])

    after = edited(burner, min_confidence=1.1, live_decoding="best_path").predict(campaign_files[0])
    dimmer = edited(burner, preprocessing={"flame_quantile": 0.5}).predict(campaign_files[0])

    assert "good" in before["quality"]
    assert "good" not in after["quality"]
    assert (set(before["decoding"]), set(after["decoding"])) == ({"filter"}, {"best_path"})
    assert dimmer["flicker"].mean() < before["flicker"].mean() / 2


def test_a_fire_bundle_sets_the_blend_and_the_confidence(fire, large_image):
    rule = {"dual_arch_weight": 1, "dual_arch_weight_out_of_distribution": 1, "min_tile_p_fire": 2}

    sure, unsure = (
        edited(fire, decision_rule=rule | {"min_confidence": least}).predict(large_image)
        for least in (0.5, 1)
    )

    assert sure["p_fire"] == sure["p_second"] != sure["p_opinion"]
    assert (sure["needs_review"], unsure["needs_review"]) == ([False], [True])


def test_a_fire_bundle_sets_the_preprocessing(fire, large_image):
    changed = edited(fire, preprocessing={"mean": [0, 0, 0]})

    assert changed.predict(large_image)["p_first"] != fire.predict(large_image)["p_first"]


def test_a_fire_bundle_sets_which_photographs_are_tiled(fire, large_image):
    def reason(min_photograph_side):
        tiling = {"min_photograph_side": min_photograph_side}
        exported = edited(fire, tiling=tiling, decision_rule={"min_tile_p_fire": 1e-30})
        # ResNet34 calls every tile fire, and both second-stage networks deny it.
        with torch.no_grad():
            exported.model.first.resnet.fc.weight.zero_()
            exported.model.first.resnet.fc.bias.copy_(torch.tensor([0, 1e-3]))
            exported.model.second.classifier[-1].bias.fill_(-20)
        probe = replace(exported.model.probe, bias=np.array([-20], np.float32))
        return replace(exported, model=replace(exported.model, probe=probe)).predict(large_image)[
            "reason"
        ][0]

    assert reason(480) == "a small flame in one tile"
    assert reason(481) != "a small flame in one tile"


def test_a_fire_bundle_sets_the_neighbour_that_distance_is_taken_to(fire):
    detector = edited(fire, ood_neighbour=1).model.ood_detector
    training_image = (detector.centre + detector.known[0])[None]

    assert detector.distance(training_image) == pytest.approx(0, abs=1e-4)
    assert fire.model.ood_detector.distance(training_image) > 1e-3


def test_a_fire_bundle_names_the_source_and_licence_of_its_weights(fire):
    assert edited(fire).model.to_bundle().manifest["pretrained"] == [
        {"repository": "timm/resnet34.tv_in1k", "licence": "BSD-3-Clause"},
        {"repository": "facebook/dinov2-small", "licence": "Apache-2.0"},
    ]


def test_a_bundle_for_other_classes_or_frames_is_refused(burner, fire):
    with pytest.raises(InputError, match="classes"):
        edited(fire, classes=["fire", "non_fire"])
    with pytest.raises(InputError, match="another size"):
        edited(burner, input={"side": 64})


def test_fire_models_that_differ_only_in_trained_layers_share_their_frozen_files(fire, tmp_path):
    other = edited(fire).model
    with torch.no_grad():
        other.first.resnet.layer4[0].conv1.weight.add_(1)

    frozen = fire.model.to_bundle().save(tmp_path / "one")

    assert other.to_bundle().save(tmp_path / "other") == frozen
    assert (tmp_path / "one").read_bytes() != (tmp_path / "other").read_bytes()
    # DINOv2-small has 21.6 million weights, and ResNet34 8.2 million before its last group.
    assert sum(path.stat().st_size for path in frozen) == pytest.approx(4 * 29.8e6, rel=0.01)
