"""From labelled pictures to a cascade."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ml.checkpoint import Checkpoint
from ml.device import Compute
from ml.errors import InputError
from ml.fire.dino import Dino
from ml.fire.examples import Example, in_batches, of_each_class
from ml.fire.label_errors import label_doubts
from ml.fire.likeness import likeness
from ml.fire.measuring import Measurer
from ml.fire.model import Calibration, FireModel
from ml.fire.novelty import Novelty
from ml.fire.opinion import Opinion
from ml.fire.precision import FEWEST_TO_CHECK, Precision, worth_checking
from ml.fire.recipe import FireMethod, FireRecipe
from ml.fire.three_way import Thresholds
from ml.fire.trainer import Trainer
from ml.fire.validating import Validated, validate
from ml.memo import Memo
from ml.progress import Report, divide, silent

MOST_OF_A_CLASS = 2500
"""Of the training images, for the novelty test and the second opinion."""


class Impression(NamedTuple):
    """What training learnt of one of its pictures."""

    likeness: bytes
    doubt: float
    """The chance that its label is wrong."""


@dataclass(frozen=True)
class Fitted(Validated):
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
    learnt = of_each_class(training, at_most=MOST_OF_A_CLASS)
    first_report, second_report, measuring, validating = divide(
        progress,
        [
            plan.first.epochs_for(count) * count * (3 - 0.5 * plan.frozen_layers),
            plan.second.epochs_for(count) * count * 2,
            (len(learnt) + len(validation)) * (2 if dino else 0.4),
            len(validation) * 2.5,
        ],
    )
    trainer = Trainer(training, recipe, checkpoint)
    first = trainer.first_stage(first_report)
    precisions = worth_checking() if len(validation) >= FEWEST_TO_CHECK else [Precision.FLOAT32]
    model = FireModel(
        recipe=recipe,
        first=first,
        second=trainer.second_stage(first, second_report),
        calibrations=dict.fromkeys(precisions, Calibration(Thresholds.at(recipe.alpha))),
        opinion=Opinion.untaught(dino) if dino else None,
        surveyed=trainer.survey(first) if Precision.INT8 in precisions else {},
    )

    seen = [*learnt, *validation]
    embeddings, features = _describe(model, seen, trainer.memo, measuring)
    is_fire, own = np.array([example.is_fire for example in seen]), slice(len(learnt))
    if guarded:
        opinion = Opinion.learn(dino, features[own], is_fire[own]) if dino else None
        model = replace(model, novelty=Novelty.learn(embeddings[own]), opinion=opinion)
    validated = validate(model, validation, trainer.memo, validating)
    # DINOv2's features, where there are any, find more wrong labels: they never learnt them.
    impressions = map(
        Impression, map(likeness, embeddings), label_doubts(features, is_fire).tolist()
    )
    return Fitted(
        model=validated.model,
        certificates=validated.certificates,
        agreements=validated.agreements,
        impressions=dict(zip(seen, impressions, strict=True)),
    )


def _describe(
    model: FireModel, examples: Sequence[Example], memo: Memo, progress: Report
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """ResNet34's embeddings; and DINOv2's features or, failing those, the embeddings again."""
    measurer, embeddings, features = Measurer(model, memo), [], []
    for some in in_batches(examples, "Measuring each image", progress):
        batch = measurer.batch(some, keep_squares=True)
        embeddings.append(batch.first_look()["embedding"])
        features.append(batch.dino_features() if model.opinion else embeddings[-1])
    return np.concatenate(embeddings), np.concatenate(features)
