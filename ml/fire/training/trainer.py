"""Training the two networks of the cascade."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn import functional

from ml.bundle import Arrays
from ml.checkpoint import Checkpoint
from ml.device import Compute
from ml.feature_cache import FeatureCache
from ml.fire.data.examples import Example, batches, sample_each_class
from ml.fire.data.preprocessing import Preprocessing
from ml.fire.data.transforms import Squares, read_squares, to_augmented_input, to_input
from ml.fire.networks.dual_arch import DualArchClassNet
from ml.fire.networks.int8 import Int8Features, collect_activation_stats
from ml.fire.networks.resnet import LAYERS, FirstStage
from ml.fire.recipe import FireRecipe, OptionalBlocks
from ml.progress import Report
from ml.schedule import Schedule
from ml.training import train
from ml.weights import digest, export_weights

INT8_CALIBRATION_IMAGES = 32

Layers = Callable[[torch.Tensor], torch.Tensor]


@dataclass(frozen=True)
class Trainer:
    """Trains networks on one set of examples, under one recipe."""

    examples: Sequence[Example]
    recipe: FireRecipe
    checkpoint: Checkpoint | None = None
    preprocessing: Preprocessing = field(default_factory=Preprocessing)

    @property
    def feature_cache(self) -> FeatureCache:
        return self.checkpoint.feature_cache if self.checkpoint else FeatureCache()

    def first_stage(self, progress: Report) -> FirstStage:
        torch.manual_seed(self.recipe.seed)
        start = FirstStage.from_imagenet() if self.recipe.pretrained else FirstStage()
        return self.fine_tuned(start, progress)

    def fine_tuned(self, network: FirstStage, progress: Report) -> FirstStage:
        plan = self.recipe.plan
        Compute.detect().place(network).freeze(plan.frozen_layers)
        frozen = cache(partial(self._frozen, network, plan.frozen_layers))

        def log_odds(images: torch.Tensor) -> torch.Tensor:
            return network.head(network.features(frozen()(images), after=plan.frozen_layers))

        self._train(network, log_odds, plan.first, "Fine-tuning ResNet34", progress)
        return network

    def second_stage(
        self,
        first: FirstStage,
        progress: Report,
        parts: OptionalBlocks = OptionalBlocks(),
        stage: str = "Training DualArchClassNet",
    ) -> DualArchClassNet:
        """Train on every training image, since the first stage defers almost none of them."""
        torch.manual_seed(self.recipe.seed)
        network = Compute.detect().place(DualArchClassNet(parts))
        frozen = cache(partial(self._frozen, first, LAYERS))

        def log_odds(images: torch.Tensor) -> torch.Tensor:
            scores: torch.Tensor = network(images, frozen()(images))
            return scores

        schedule = self.recipe.plan.second
        # The same recipe gives a different ResNet34 on another device, so the checkpoint is also
        # keyed by its weights.
        first_stage_digest = digest(export_weights(first))
        self._train(
            network, log_odds, schedule, stage, progress, also_keyed_by=(parts, first_stage_digest)
        )
        return network

    def activation_stats(self, first: FirstStage, layers: int = LAYERS) -> Arrays:
        """The int8 calibration statistics of the first `layers`, from a few images per class."""
        few = sample_each_class(self.examples, at_most=INT8_CALIBRATION_IMAGES)
        inputs = (to_input(self._squares(some), self.preprocessing) for some in batches(few))
        return collect_activation_stats(first, inputs, layers)

    def _squares(self, examples: Sequence[Example]) -> Squares:
        return read_squares(examples, self.preprocessing, self.feature_cache)

    def _frozen(self, first: FirstStage, layers: int) -> Layers:
        """ResNet34's first layers need no gradient, so a CPU can run them in int8."""
        if layers > 1 and Compute.detect().prefers_int8:
            return Int8Features(first, self.activation_stats(first, layers), layers)
        return torch.no_grad()(partial(first.features, until=layers))

    def _train(
        self,
        network: nn.Module,
        log_odds: Layers,
        schedule: Schedule,
        stage: str,
        progress: Report,
        also_keyed_by: object = None,
    ) -> None:
        recipe = self.recipe
        # Sort by content hash, so that the result does not depend on the files' names.
        examples = sorted(self.examples, key=lambda example: example.key)
        targets = torch.tensor([float(example.is_fire) for example in examples])
        # Each class weighs the same in the loss, however few its examples.
        weights = 0.5 / torch.where(targets.bool(), targets.mean(), 1 - targets.mean())

        def batch_loss(batch: NDArray[np.intp]) -> torch.Tensor:
            squares = self._squares([examples[n] for n in batch])
            scores = log_odds(
                to_augmented_input(
                    squares, self.preprocessing, vertical_flip=recipe.plan.vertical_flip
                )
            )
            return functional.binary_cross_entropy_with_logits(
                scores, targets[batch].to(scores.device), weights[batch].to(scores.device)
            )

        data = [(example.key, example.is_fire) for example in examples]
        dependencies = (
            data,
            recipe.plan,
            recipe.seed,
            recipe.pretrained,
            self.preprocessing,
            also_keyed_by,
        )
        train(
            network,
            batch_loss,
            examples=len(examples),
            schedule=schedule,
            seed=recipe.seed,
            stage=stage,
            progress=progress,
            checkpoint=self.checkpoint and self.checkpoint.keyed_by(*dependencies),
        )
