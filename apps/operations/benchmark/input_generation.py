"""Making the inputs. The networks are untrained, since their speed does not depend on that."""

from dataclasses import replace

import numpy as np
import torch
from PIL import Image
from scipy.special import expit

from apps.operations.benchmark.inputs import FRAME_RATE, IMAGE_SIZE, VIDEO_SIZE, Inputs
from apps.operations.benchmark.product import examples_of, seconds_of
from ml.burner.evaluation.ground_truth import GroundTruth, Span
from ml.burner.fitting import fit
from ml.burner.recipe import BurnerRecipe
from ml.burner.simulation.campaign import Campaign
from ml.burner.simulation.scene import FlameRenderer, Scene
from ml.burner.training_set import Footage
from ml.device import Compute
from ml.fire.data.preprocessing import Preprocessing
from ml.fire.inference.network_outputs import NetworkRunner
from ml.fire.inference.precision import Precision, fastest_first
from ml.fire.inference.three_way import Thresholds
from ml.fire.model import Calibration, ResNetModel, Temperatures
from ml.fire.networks.dinov2 import Dinov2
from ml.fire.networks.dual_arch import DualArchClassNet
from ml.fire.networks.linear_probe import LinearProbe
from ml.fire.networks.resnet import FirstStage
from ml.fire.recipe import FireMethod, FireRecipe
from ml.fire.training.trainer import Trainer
from ml.labels import State
from ml.readers.clips import write_repeated
from ml.schedule import Preset

DEFERRED = 0.2
"""About the share of real photographs that reach the second stage."""


def burner_inputs(inputs: Inputs) -> None:
    """A video of a steady flame, its mean frames, and a model of it."""
    workload = inputs.workload
    feed, scene = ((0, 62), (workload.drawn_s, 62)), Scene(size=VIDEO_SIZE)
    drawn, _ = Campaign(feed=feed, scene=scene, frame_rate=FRAME_RATE).render(inputs.folder)
    write_repeated(drawn, inputs.video, every_s=workload.drawn_s, until_s=workload.video_s)

    seconds = seconds_of(inputs, inputs.folder)
    for mean, path in zip(seconds["mean"], inputs.frames, strict=True):
        Image.fromarray(mean).save(path)
    footage = Footage(seconds, GroundTruth(spans=[Span(State.STABLE)]))
    fit([footage], BurnerRecipe(preset=Preset.QUICK)).to_bundle().save(inputs.burner_model)


def fire_inputs(inputs: Inputs) -> None:
    """Pictures of flames, and a ResNet model that is unsure of a fifth of them."""
    camera = FlameRenderer(Scene(size=IMAGE_SIZE), np.random.default_rng(0))
    for number, path in enumerate(inputs.drawn_images):
        picture = camera.draw(number, strength=number / inputs.workload.images, alight=1)
        Image.fromarray(picture).save(path, quality=90)

    torch.manual_seed(0)
    place, recipe = Compute.detect().place, FireRecipe(method=FireMethod.GUARDED)
    examples = examples_of(inputs.drawn_images if inputs.own_model else inputs.images)
    first = place(FirstStage()).eval()
    model = ResNetModel(
        recipe=recipe,
        first=first,
        second=place(DualArchClassNet()).eval(),
        calibrations={fastest_first()[0]: Calibration(Thresholds.at(recipe.alpha))},
        probe=LinearProbe.untrained(place(Dinov2(Preprocessing.side)).eval()),
        activation_stats=Trainer(examples, recipe).activation_stats(first),
    )
    runner = NetworkRunner(model)
    outputs = np.concatenate(
        [runner.batch([example]).first_stage_outputs() for example in examples]
    )
    temperature = float(np.abs(outputs["log_odds"]).max())
    p_fire = expit(outputs["log_odds"].astype(float) / temperature)
    low, high = np.quantile(p_fire, [0.5 - DEFERRED / 2, 0.5 + DEFERRED / 2]).tolist()
    unsure = Calibration(Thresholds(fire=high, non_fire=1 - low), Temperatures(first=temperature))
    calibrations = dict.fromkeys([model.precision, Precision.FLOAT32], unsure)
    replace(model, calibrations=calibrations).to_bundle().save(inputs.untrained_resnet_model)
