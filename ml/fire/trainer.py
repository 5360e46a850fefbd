"""Training the two networks of the cascade."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn import functional

from ml.checkpoint import Checkpoint
from ml.device import Compute
from ml.fire.dual_arch import DualArchClassNet
from ml.fire.examples import Example
from ml.fire.recipe import FireRecipe, Parts
from ml.fire.resnet import FirstStage
from ml.fire.transforms import SIDE, augmentation, to_input
from ml.progress import Report
from ml.schedule import Schedule
from ml.training import train


@dataclass(frozen=True)
class Trainer:
    """Trains networks on one set of examples, under one recipe."""

    examples: Sequence[Example]
    recipe: FireRecipe
    checkpoint: Checkpoint | None = None

    def first_stage(self, progress: Report) -> FirstStage:
        plan = self.recipe.plan
        torch.manual_seed(self.recipe.seed)
        network = FirstStage.from_imagenet() if self.recipe.pretrained else FirstStage()
        Compute.detect().place(network).freeze(plan.frozen_layers)
        self._train(network, network, plan.first, "Fine-tuning ResNet34", progress)
        return network

    def second_stage(
        self,
        first: FirstStage,
        progress: Report,
        parts: Parts = Parts(),
        stage: str = "Training DualArchClassNet",
    ) -> DualArchClassNet:
        """Learn from every training image: the first stage defers almost none of its own."""
        torch.manual_seed(self.recipe.seed)
        network = Compute.detect().place(DualArchClassNet(parts))

        def log_odds(images: torch.Tensor) -> torch.Tensor:
            with torch.no_grad():
                resnet_map = first.features(images)
            scores: torch.Tensor = network(images, resnet_map)
            return scores

        schedule = self.recipe.plan.second
        # The same recipe gives another ResNet34 on another device, so its weights are a cause.
        teacher = hashlib.sha256(first.resnet.fc.weight.numpy(force=True).tobytes()).hexdigest()
        self._train(network, log_odds, schedule, stage, progress, cause=(parts, teacher))
        return network

    def _train(
        self,
        network: nn.Module,
        log_odds: Callable[[torch.Tensor], torch.Tensor],
        schedule: Schedule,
        stage: str,
        progress: Report,
        cause: object = None,
    ) -> None:
        recipe = self.recipe
        # By content, so that the result does not depend on what the files are called.
        examples = sorted(self.examples, key=lambda example: example.key)
        augment = augmentation(upside_down=recipe.plan.upside_down)
        targets = torch.tensor([float(example.is_fire) for example in examples])
        # Each class weighs the same in the loss, however few its examples.
        weights = 0.5 / torch.where(targets.bool(), targets.mean(), 1 - targets.mean())

        def batch_loss(batch: NDArray[np.intp]) -> torch.Tensor:
            scores = log_odds(to_input([augment(examples[n].read(SIDE)) for n in batch]))
            return functional.binary_cross_entropy_with_logits(
                scores, targets[batch].to(scores.device), weights[batch].to(scores.device)
            )

        data = [(example.key, example.is_fire) for example in examples]
        causes = (data, recipe.plan, recipe.seed, recipe.pretrained, cause)
        train(
            network,
            batch_loss,
            examples=len(examples),
            schedule=schedule,
            seed=recipe.seed,
            stage=stage,
            progress=progress,
            checkpoint=self.checkpoint and self.checkpoint.given(*causes),
        )
