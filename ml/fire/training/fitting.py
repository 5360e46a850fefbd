"""Training a ResNet model: both networks, the linear probe and the calibration."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ml.checkpoint import Checkpoint
from ml.device import Compute
from ml.errors import InputError
from ml.feature_cache import FeatureCache
from ml.fire.data.examples import Example, batches_with_progress, sample_each_class
from ml.fire.inference.embedding_hash import embedding_hash
from ml.fire.inference.network_outputs import NetworkRunner
from ml.fire.inference.out_of_distribution import OutOfDistributionDetector
from ml.fire.inference.precision import MIN_VALIDATION_IMAGES, Precision, precisions_to_validate
from ml.fire.inference.three_way import Thresholds
from ml.fire.model import Calibration, ResNetModel
from ml.fire.networks.dinov2 import Dinov2
from ml.fire.networks.linear_probe import LinearProbe
from ml.fire.recipe import FireMethod, FireRecipe
from ml.fire.training.label_errors import label_error_probabilities
from ml.fire.training.outcome import ExampleStats, Fitted
from ml.fire.training.trainer import Trainer
from ml.fire.training.validation import validate
from ml.pretrained import DINOV2_SMALL, RESNET34
from ml.progress import Report, silent, split_progress

MAX_PER_CLASS = 2500
"""The most training images per class that fit the out-of-distribution detector and the probe."""


def fit(
    training: Sequence[Example],
    validation: Sequence[Example],
    recipe: FireRecipe,
    *,
    checkpoint: Checkpoint | None = None,
    progress: Report = silent,
) -> Fitted[ResNetModel]:
    guarded = recipe.method is FireMethod.GUARDED
    if guarded and len({example.is_fire for example in validation}) < 2:
        raise InputError(
            "The validation folder needs images of both classes. Add images of the missing "
            "class, or remove the folder."
        )
    trainer = Trainer(training, recipe, checkpoint)
    # Fetched before training, so that missing weights are reported at once.
    dino = (
        Compute.detect().place(Dinov2.pretrained(trainer.preprocessing.side))
        if guarded and recipe.pretrained
        else None
    )
    plan, count = recipe.plan, len(training)
    sampled = sample_each_class(training, at_most=MAX_PER_CLASS)
    first_report, second_report, extracting, validating = split_progress(
        progress,
        [
            plan.first.epochs_for(count) * count * (3 - 0.5 * plan.frozen_layers),
            plan.second.epochs_for(count) * count * 2,
            (len(sampled) + len(validation)) * (2 if dino else 0.4),
            len(validation) * 2.5,
        ],
    )
    first = trainer.first_stage(first_report)
    precisions = (
        precisions_to_validate()
        if len(validation) >= MIN_VALIDATION_IMAGES
        else [Precision.FLOAT32]
    )
    model = ResNetModel(
        recipe=recipe,
        preprocessing=trainer.preprocessing,
        pretrained=(RESNET34,) * recipe.pretrained + (DINOV2_SMALL,) * (dino is not None),
        first=first,
        second=trainer.second_stage(first, second_report),
        calibrations=dict.fromkeys(precisions, Calibration(Thresholds.at(recipe.alpha))),
        probe=LinearProbe.untrained(dino) if dino else None,
        activation_stats=trainer.activation_stats(first) if Precision.INT8 in precisions else {},
    )

    examined = [*sampled, *validation]
    embeddings, features = _extract_features(model, examined, trainer.feature_cache, extracting)
    is_fire, training_rows = (
        np.array([example.is_fire for example in examined]),
        slice(len(sampled)),
    )
    if guarded:
        probe = (
            LinearProbe.fit(dino, features[training_rows], is_fire[training_rows]) if dino else None
        )
        model = replace(
            model,
            ood_detector=OutOfDistributionDetector.fit(embeddings[training_rows]),
            probe=probe,
        )
    validated = validate(model, validation, trainer.feature_cache, validating)
    # DINOv2's features reveal more label errors than ResNet34's, which were fitted to the labels.
    example_stats = map(
        ExampleStats,
        map(embedding_hash, embeddings),
        label_error_probabilities(features, is_fire).tolist(),
    )
    return Fitted(
        model=validated.model,
        error_bounds=validated.error_bounds,
        agreements=validated.agreements,
        example_stats=dict(zip(examined, example_stats, strict=True)),
    )


def _extract_features(
    model: ResNetModel, examples: Sequence[Example], feature_cache: FeatureCache, progress: Report
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """ResNet34's embeddings (n, 512), and DINOv2's features (n, 768) or else the embeddings."""
    runner, embeddings, features = NetworkRunner(model, feature_cache), [], []
    for some in batches_with_progress(examples, "Extracting features from each image", progress):
        batch = runner.batch(some, cache_resized=True)
        embeddings.append(batch.first_stage_outputs()["embedding"])
        features.append(batch.dino_features() if model.probe else embeddings[-1])
    return np.concatenate(embeddings), np.concatenate(features)
