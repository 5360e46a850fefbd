import colorsys

import numpy as np
import pytest
import torch
from torch import nn

from ml.fire.data.preprocessing import Preprocessing
from ml.fire.data.transforms import square, to_augmented_input, to_input
from ml.fire.networks import blocks
from ml.fire.networks.dinov2 import Dinov2
from ml.fire.networks.dual_arch import DualArchClassNet
from ml.fire.networks.fast_gradients import DepthwiseLine, PReLU
from ml.fire.networks.resnet import FirstStage
from ml.fire.recipe import FireRecipe, OptionalBlocks
from ml.schedule import Preset
from tests.samples import scene


def count(network, kind):
    return sum(isinstance(module, kind) for module in network.modules())


def test_dualarchclassnet_has_the_parts_that_the_paper_names():
    network = DualArchClassNet()

    kinds = (blocks.DAB, blocks.ECA, blocks.CBAM, blocks.CoordConv, blocks.FRS)
    assert [count(network, kind) for kind in kinds] == [2 + 4, 1, 1, 1, 2]
    assert [tuple(m.weight.shape) for m in network.classifier if isinstance(m, nn.Linear)] == [
        (14, 28),
        (1, 14),
    ]


@pytest.mark.parametrize(
    "parts",
    [
        OptionalBlocks(),
        OptionalBlocks(cbam=False),
        OptionalBlocks(eca=False),
        OptionalBlocks(frs=False),
    ],
    ids=str,
)
def test_every_weight_and_resnets_map_bear_on_the_answer(parts):
    torch.manual_seed(0)
    network, resnet_map = DualArchClassNet(parts), torch.rand(2, 512, 3, 3, requires_grad=True)

    network(torch.rand(2, 3, 96, 96), resnet_map).sum().backward()

    assert resnet_map.grad.abs().sum() > 0
    assert [name for name, weights in network.named_parameters() if not weights.grad.any()] == []


@pytest.mark.parametrize(
    "make", [lambda: PReLU(4), lambda: DepthwiseLine(4, 0, 2), lambda: DepthwiseLine(4, 1, 8)]
)
def test_the_faster_gradients_are_pytorchs_own(make):
    torch.manual_seed(0)
    layer, x = make(), torch.randn(2, 4, 7, 9, requires_grad=True)
    nn.init.normal_(layer.weight)
    plain = type(layer).__bases__[0].forward

    ours, theirs = (
        torch.autograd.grad(made.sin().sum(), (x, layer.weight))
        for made in (layer(x), plain(layer, x))
    )

    torch.testing.assert_close(ours, theirs)


@pytest.mark.parametrize("upside_down", [False, True])
def test_augmentation_flips_each_picture_apart_and_barely_moves_a_flames_hue(upside_down):
    torch.manual_seed(0)
    squares = np.full((64, 224, 224, 3), 60, np.uint8)
    squares[:, :8, :8] = (150, 90, 30)  # a hue of 30 degrees

    inputs = (
        to_augmented_input(squares, Preprocessing(), upside_down=upside_down)
        .permute(0, 2, 3, 1)
        .cpu()
        .numpy()
    )

    corners = (inputs * Preprocessing.deviation + Preprocessing.mean)[:, ::223, ::223].reshape(
        64, 4, 3
    )
    places = corners[..., 0].argmax(axis=1)
    hues, _, values = np.transpose(
        [colorsys.rgb_to_hsv(*rgb) for rgb in corners[range(64), places]]
    )
    assert set(places) == ({0, 1, 2, 3} if upside_down else {0, 1})
    assert 4 < abs(360 * hues - 30).max() < 9
    assert 1.4 < values.max() / values.min() < 3


def test_frozen_layers_keep_their_weights_and_their_statistics():
    stage = FirstStage()
    stage.freeze(4)
    stage.train()

    assert [
        (layer.training, layer[0].conv1.weight.requires_grad)
        for layer in (stage.resnet.layer3, stage.resnet.layer4)
    ] == [
        (False, False),
        (True, True),
    ]


def test_the_paper_preset_has_the_papers_optimisers():
    plan = FireRecipe(preset=Preset.PAPER).plan

    assert (plan.first.optimiser, plan.first.learning_rate, plan.first.epochs) == ("sgd", 0.01, 100)
    assert (plan.second.optimiser, plan.second.learning_rate, plan.second.epochs) == (
        "adam",
        1e-5,
        50,
    )
    assert (plan.frozen_layers, plan.upside_down) == (0, True)


@torch.inference_mode()
def test_dinov2s_weights_tell_like_scenes_from_unlike(pretrained):
    images = [scene(0, fire=True), scene(1, fire=True), scene(0, fire=True).effect_spread(60)]

    features = nn.functional.normalize(
        Dinov2.pretrained(224)(
            to_input(
                np.stack([square(image, Preprocessing()) for image in images]), Preprocessing()
            ).cpu()
        )
    )

    assert features[0] @ features[1] > 0.7 > 0.4 > features[0] @ features[2]
