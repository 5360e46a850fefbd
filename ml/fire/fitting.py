"""From labelled pictures to a cascade."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import expit

from ml.checkpoint import Checkpoint
from ml.device import Compute
from ml.errors import InputError
from ml.fire.calibration import Certificate, certify, temperature
from ml.fire.dino import Dino
from ml.fire.examples import Example, Label, in_batches
from ml.fire.label_errors import label_doubts
from ml.fire.likeness import likeness
from ml.fire.model import FireModel, Temperatures
from ml.fire.novelty import Novelty
from ml.fire.opinion import Opinion, dino_features
from ml.fire.recipe import FireMethod, FireRecipe
from ml.fire.three_way import Thresholds
from ml.fire.trainer import Trainer
from ml.fire.transforms import SIDE, to_input
from ml.progress import Report, divide, silent

MOST_OF_A_CLASS = 2500
"""Of the training images, for the novelty test and the second opinion."""


class Impression(NamedTuple):
    """What training learnt of one of its pictures."""

    likeness: bytes
    doubt: float
    """The chance that its label is wrong."""


@dataclass(frozen=True)
class Fitted:
    model: FireModel
    certificates: dict[Label, Certificate]
    """For each class, the bound on how many of its images land in the opposite domain."""
    impressions: dict[Example, Impression]
    """Of the validation images, and of up to MOST_OF_A_CLASS training images of each class."""


def fit(
    training: Sequence[Example],
    validation: Sequence[Example],
    recipe: FireRecipe,
    *,
    checkpoint: Checkpoint | None = None,
    progress: Report = silent,
) -> Fitted:
    guarded = recipe.method is FireMethod.GUARDED
    if guarded and len({example.is_fire for example in validation}) < 2:
        raise InputError(
            "The validation folder needs images of both classes. Add some, or remove it."
        )
    # Fetched before training, so that missing weights are reported at once.
    dino = Compute.detect().place(Dino.pretrained()) if guarded and recipe.pretrained else None
    plan, count = recipe.plan, len(training)
    first_report, second_report, guard_report = divide(
        progress,
        [
            plan.first.epochs_for(count) * count * (3 - 0.4 * plan.frozen_layers),
            plan.second.epochs_for(count) * count * 3,
            (min(count, 2 * MOST_OF_A_CLASS) + len(validation)) * (3 if guarded else 1),
        ],
    )
    trainer = Trainer(training, recipe, checkpoint)
    first = trainer.first_stage(first_report)
    second = trainer.second_stage(first, second_report)
    model = FireModel(
        recipe=recipe, first=first, second=second, thresholds=Thresholds.at(recipe.alpha)
    )
    if guarded:
        return _guard(model, dino, _sample(training), validation, checkpoint, guard_report)
    seen = [*_sample(training), *validation]
    embeddings, _, _ = _measure(model, seen, guard_report, second_stage=False)
    return Fitted(model, {}, _impressions(seen, embeddings, embeddings))


def _guard(
    model: FireModel,
    dino: Dino | None,
    training: Sequence[Example],
    validation: Sequence[Example],
    checkpoint: Checkpoint | None,
    progress: Report,
) -> Fitted:
    """Calibrate on the validation images, and add the novelty test and the second opinion."""
    learnt_report, held_report, dino_report = divide(
        progress, [len(training), 1.5 * len(validation), 2 * (len(training) + len(validation))]
    )
    is_fire = np.array([example.is_fire for example in validation])
    known, _, _ = _measure(model, training, learnt_report, second_stage=False)
    embeddings, first, second = _measure(model, validation, held_report, second_stage=True)
    temperatures = Temperatures(temperature(first, is_fire), temperature(second, is_fire))

    seen, opinion = [*training, *validation], None
    features = all_embeddings = np.concatenate([known, embeddings])
    if dino:
        cache = checkpoint.folder / "dinov2" if checkpoint else None
        features = dino_features(dino, seen, cache, dino_report)
        labels = np.array([example.is_fire for example in training])
        opinion = Opinion.learn(dino, features[: len(training)], labels)
        held = opinion.of_features(features[len(training) :])
        temperatures = replace(temperatures, opinion=temperature(held, is_fire))

    recipe, p_fire = model.recipe, expit(first.astype(float) / temperatures.first)
    missed, false_alarms = (
        certify(p_wrong, rate=rate, confidence=recipe.confidence, fallback=recipe.alpha)
        for p_wrong, rate in (
            (1 - p_fire[is_fire], recipe.missed_fire_rate),
            (p_fire[~is_fire], recipe.false_alarm_rate),
        )
    )
    guarded = replace(
        model,
        thresholds=Thresholds(fire=false_alarms.threshold, non_fire=missed.threshold),
        temperatures=temperatures,
        novelty=Novelty.learn(known, embeddings),
        opinion=opinion,
    )
    certificates = {Label.FIRE: missed, Label.NON_FIRE: false_alarms}
    return Fitted(guarded, certificates, _impressions(seen, all_embeddings, features))


def _impressions(
    examples: Sequence[Example], embeddings: NDArray[np.float32], features: NDArray[np.float32]
) -> dict[Example, Impression]:
    """DINOv2's features, where there are any, find more wrong labels: they never learnt them."""
    doubts = label_doubts(features, np.array([example.is_fire for example in examples])).tolist()
    return dict(zip(examples, map(Impression, map(likeness, embeddings), doubts), strict=True))


def _sample(training: Sequence[Example]) -> list[Example]:
    """A content hash is as good as a shuffle."""
    shuffled = sorted(training, key=lambda example: example.key)
    classes = ([each for each in shuffled if each.is_fire == label] for label in (False, True))
    return [example for members in classes for example in members[:MOST_OF_A_CLASS]]


@torch.inference_mode()
def _measure(
    model: FireModel, examples: Sequence[Example], progress: Report, *, second_stage: bool
) -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.float32]]:
    """ResNet34's embeddings, and the log odds of both networks."""
    embeddings, first, second = [], [], []
    for batch in in_batches(examples, "Measuring each image", progress):
        inputs = to_input([example.read(SIDE) for example in batch])
        maps = model.first.features(inputs)
        embeddings.append(maps.mean(dim=(2, 3)).cpu())
        first.append(model.first.head(maps).cpu())
        second.append(model.second(inputs, maps).cpu() if second_stage else torch.empty(0))
    return torch.cat(embeddings).numpy(), torch.cat(first).numpy(), torch.cat(second).numpy()
