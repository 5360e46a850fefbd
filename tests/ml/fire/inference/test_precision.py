"""Speed must not change the answer unnoticed."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from ml.bundle import Bundle
from ml.device import Compute
from ml.feature_cache import FeatureCache
from ml.fire.data.examples import Example
from ml.fire.data.preprocessing import Preprocessing
from ml.fire.data.transforms import read_squares, to_input
from ml.fire.inference.cascade import classify
from ml.fire.inference.network_outputs import NetworkRunner
from ml.fire.inference.out_of_distribution import OutOfDistributionDetector
from ml.fire.inference.precision import (
    Agreement,
    FinalLabel,
    Precision,
    fastest_first,
    precisions_to_validate,
)
from ml.fire.inference.three_way import Thresholds
from ml.fire.model import Calibration, ResNetModel
from ml.fire.networks.dinov2 import Dinov2
from ml.fire.networks.dual_arch import DualArchClassNet
from ml.fire.networks.int8 import Int8Features
from ml.fire.networks.linear_probe import LinearProbe
from ml.fire.networks.resnet import FirstStage
from ml.fire.recipe import FireMethod, FireRecipe
from ml.fire.training.trainer import Trainer
from ml.fire.training.validation import validate
from ml.progress import silent
from tests.samples import scene

FLOAT32, INT8, BFLOAT16, BOTH = Precision

needs_int8 = pytest.mark.skipif(not Compute.detect().int8, reason="this CPU has no fast int8")


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    for n in range(8):
        scene(n, fire=n % 2).save(folder / f"{n}.png")
    return [Example(path=folder / f"{n}.png", key=str(n), is_fire=n % 2 == 1) for n in range(8)]


@pytest.fixture(scope="module")
@torch.no_grad()
def model(examples, pretrained):
    """ImageNet's ResNet34, with a head that points from the calm scenes to the burning ones."""
    torch.manual_seed(0)
    first = Compute.detect().place(FirstStage.from_imagenet()).eval()
    embeddings = first.features(
        to_input(read_squares(examples[:4], Preprocessing()), Preprocessing())
    ).mean(dim=(2, 3))
    direction = (embeddings[1::2] - embeddings[::2]).mean(dim=0)
    direction *= 10 / direction.square().sum()
    first.resnet.fc.weight[0], first.resnet.fc.weight[1] = 0, direction
    first.resnet.fc.bias[0], first.resnet.fc.bias[1] = 0, -direction @ embeddings.mean(dim=0)
    return ResNetModel(
        recipe=FireRecipe(method=FireMethod.GUARDED, alpha=0.5),
        first=first,
        second=Compute.detect().place(DualArchClassNet()).eval(),
        calibrations=dict.fromkeys([INT8, FLOAT32], Calibration(Thresholds.at(0.5))),
        activation_stats=Trainer(examples[:4], FireRecipe()).activation_stats(first),
    )


@pytest.fixture
def machine(monkeypatch):
    def become(device="cpu", **instructions):
        compute = Compute(torch.device(device), **{"bfloat16": False, "int8": False} | instructions)
        monkeypatch.setattr(Compute, "detect", lambda: compute)

    return become


@needs_int8
@pytest.mark.parametrize("layers", [4, 5])
@torch.inference_mode()
def test_int8_features_of_images_outside_the_calibration_set_are_near_float32s(
    model, examples, layers
):
    images = to_input(read_squares(examples[4:], Preprocessing()), Preprocessing())

    exact = model.first.features(images, until=layers)
    fast = Int8Features(model.first, model.activation_stats, layers)(images)

    assert 0 < (fast - exact).norm() < 0.15 * exact.norm()


@pytest.mark.parametrize(
    ("differing", "is_fire", "passed"), [(1, False, True), (2, False, False), (1, True, False)]
)
@pytest.mark.parametrize("exact", [FinalLabel.FIRE, FinalLabel.FIRE_IF_TILED])
def test_199_labels_of_200_must_agree_and_no_fire_be_lost(exact, differing, is_fire, passed):
    fast = [FinalLabel.NO_FIRE] * differing + [exact] * (200 - differing)

    assert Agreement.of(fast, [exact] * 200, [is_fire] * 200).passed == passed


@needs_int8
def test_int8_that_differs_only_on_tiles_is_dropped_though_the_images_are_too_small_to_tile(
    model, examples, monkeypatch, tmp_path
):
    def tile_log_odds_of_image(runner, image):
        return -np.inf if runner.model.precision.int8 else np.inf

    monkeypatch.setattr(NetworkRunner, "tile_log_odds_of_image", tile_log_odds_of_image)
    probe = LinearProbe.untrained(Compute.detect().place(Dinov2(224)).eval())

    validated = validate(replace(model, probe=probe), examples, FeatureCache(tmp_path), silent)

    assert validated.agreements == {INT8: Agreement(images=8, same=4, fires_lost=0)}


@needs_int8
def test_int8_that_agrees_is_kept_with_a_calibration_of_its_own(model, examples, tmp_path):
    guarded = replace(
        model,
        ood_detector=OutOfDistributionDetector.fit(np.random.default_rng(0).random((9, 512), "f")),
    )

    validated = validate(guarded, examples, FeatureCache(tmp_path), silent)
    validated.model.to_bundle().save(tmp_path / "model")

    kept = ResNetModel.from_bundle(Bundle.load(tmp_path / "model", kind="fire")).calibrations
    assert validated.agreements == {INT8: Agreement(images=8, same=8, fires_lost=0)}
    assert kept == validated.model.calibrations
    assert kept[INT8].temperatures.first != kept[FLOAT32].temperatures.first
    assert kept[INT8].ood_threshold != kept[FLOAT32].ood_threshold


@needs_int8
def test_int8_that_disagrees_is_dropped(model, examples, tmp_path):
    cramped = {name: figures / 1000 for name, figures in model.activation_stats.items()}

    validated = validate(
        replace(model, activation_stats=cramped), examples, FeatureCache(tmp_path), silent
    )

    assert validated.agreements[INT8].same < 8
    assert list(validated.model.calibrations) == [FLOAT32]


@pytest.mark.parametrize(
    ("hardware", "runs_in", "checks"),
    [
        ({}, FLOAT32, {FLOAT32}),
        ({"int8": True}, INT8, {INT8, FLOAT32}),
        ({"int8": True, "bfloat16": True}, BOTH, set(Precision)),
        ({"device": "cuda", "int8": True, "bfloat16": True}, BFLOAT16, {BFLOAT16, INT8, FLOAT32}),
        ({"device": "cuda", "int8": True}, FLOAT32, {INT8, FLOAT32}),
    ],
)
def test_each_machine_takes_the_fastest_path_that_it_has(machine, hardware, runs_in, checks):
    machine(**hardware)

    assert fastest_first()[0] is runs_in
    assert set(precisions_to_validate()) == checks


def test_a_model_runs_in_float32_where_its_faster_precision_is_lacking(model, machine):
    machine(bfloat16=True)

    assert replace(model).precision is FLOAT32


@pytest.mark.parametrize("precision", [BFLOAT16, pytest.param(BOTH, marks=needs_int8)])
def test_mixed_precision_scores_are_near_float32s(model, examples, precision):
    """Emulated, where the hardware lacks it."""
    exact, mixed = (
        classify(
            model.with_precision(each, model.calibration), examples[:1], second_stage_on_all=True
        )[0]
        for each in (FLOAT32, precision)
    )

    assert mixed.p_first != exact.p_first
    assert (mixed.p_first, mixed.p_second) == pytest.approx(
        (exact.p_first, exact.p_second), abs=0.02
    )


@needs_int8
def test_images_that_one_precision_was_evaluated_on_are_not_decoded_for_another(
    model, examples, monkeypatch, tmp_path
):
    feature_cache = FeatureCache(tmp_path)
    (exact,) = classify(
        model.with_precision(FLOAT32), examples[:1], cache_resized=True, feature_cache=feature_cache
    )
    monkeypatch.delattr(Example, "read")

    (fast,) = classify(model.with_precision(INT8), examples[:1], feature_cache=feature_cache)

    assert 0 < abs(fast.p_first - exact.p_first) < 0.05


def test_images_deferred_from_several_batches_reach_the_second_stage_together(model, examples):
    exact = model.with_precision(FLOAT32)
    alone = [classify(exact, [example])[0].p_first for example in examples]
    least_sure, next_least = sorted(max(p, 1 - p) for p in alone)[:2]
    wary = model.with_precision(FLOAT32, Calibration(Thresholds.at((least_sure + next_least) / 2)))
    many = [replace(example, key=str(n)) for n, example in enumerate(examples * 3)]
    sizes = []

    with model.second.register_forward_hook(lambda _, __, scores: sizes.append(len(scores))):
        decisions = classify(wary, many)

    assert sizes == [3]
    assert [each.p_first for each in decisions] == pytest.approx(alone * 3, abs=1e-4)
