"""The settings of a fire training. They need no torch, so the web process can hold them."""

from dataclasses import dataclass, fields, replace
from enum import StrEnum
from typing import Any, Self

from ml.errors import InputError
from ml.schedule import Preset, Schedule


class FireMethod(StrEnum):
    SIGLIP = "siglip"
    GUARDED = "guarded"
    PAPER = "paper"

    @property
    def label(self) -> str:
        return {
            FireMethod.SIGLIP: "SigLIP, which finds fire and smoke, and where they are",
            FireMethod.GUARDED: "ResNet34's cascade, guarded against unfamiliar scenes",
            FireMethod.PAPER: "ResNet34, then DualArchClassNet (the paper's rule)",
        }[self]

    @property
    def uses_resnet(self) -> bool:
        return self is not FireMethod.SIGLIP

    @property
    def stage_names(self) -> dict[str, str]:
        """What gave each of a decision's probabilities, by its column."""
        names = (
            ("ResNet34", "DualArchClassNet", "DINOv2")
            if self.uses_resnet
            else ("The first stage", "The second stage", "The best tile")
        )
        return dict(zip(("p_first", "p_second", "p_opinion"), names, strict=True))


@dataclass(frozen=True, kw_only=True)
class OptionalBlocks:
    """Which of DualArchClassNet's optional parts are in place."""

    cbam: bool = True
    eca: bool = True
    frs: bool = True


@dataclass(frozen=True, kw_only=True)
class TrainingPlan:
    """How the two networks are trained."""

    first: Schedule
    second: Schedule
    frozen_layers: int
    """How many of ResNet34's five layers, the stem included, keep their ImageNet weights."""
    vertical_flip: bool = False
    """Whether augmentation also flips top to bottom."""


PLANS = {
    Preset.QUICK: TrainingPlan(
        first=Schedule(epochs=1, batch_size=8, learning_rate=3e-4, min_steps=10),
        second=Schedule(epochs=1, batch_size=8, learning_rate=2e-3, min_steps=10),
        frozen_layers=4,
    ),
    Preset.STANDARD: TrainingPlan(
        first=Schedule(epochs=2, batch_size=16, learning_rate=2e-4, min_steps=160),
        second=Schedule(epochs=1, batch_size=16, learning_rate=2e-3, min_steps=120),
        frozen_layers=4,
    ),
    Preset.PAPER: TrainingPlan(
        first=Schedule(
            epochs=100, batch_size=32, learning_rate=0.01, optimiser="sgd", warm_up=0.01
        ),
        second=Schedule(epochs=50, batch_size=32, learning_rate=1e-5, warm_up=0.02),
        frozen_layers=0,
        vertical_flip=True,
    ),
}


@dataclass(frozen=True, kw_only=True)
class FireRecipe:
    method: FireMethod = FireMethod.SIGLIP
    preset: Preset = Preset.STANDARD
    seed: int = 0
    alpha: float = 0.90
    missed_fire_rate: float = 0.01
    """The share of fires that the first stage may place in the negative domain."""
    false_alarm_rate: float = 0.01
    """The share of non-fire images that the first stage may place in the positive domain."""
    confidence: float = 0.95
    milestones: bool = False
    """Lower the learning rate at the paper's milestones, in place of the cosine."""
    pretrained: bool = True

    def __post_init__(self) -> None:
        if not 0 <= self.seed < 2**31:
            raise InputError(f"The seed must be from 0 to {2**31 - 1:,}.")
        if not 0.5 <= self.alpha < 1:
            raise InputError("Alpha must be at least 0.5 and below 1.")
        if not all(0 < rate < 0.5 for rate in (self.missed_fire_rate, self.false_alarm_rate)):
            raise InputError("An accepted error rate must lie between 0 and 0.5.")
        if not 0.5 <= self.confidence < 1:
            raise InputError("The confidence must be at least 0.5 and below 1.")

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        """Read what `dataclasses.asdict` wrote, or any part of it. None means the default.

        A setting that only the ResNet34 methods have makes `guarded` the default method.
        """
        readers = {field.name: field.type for field in fields(cls)}
        given = {name: value for name, value in data.items() if value is not None}
        recipe = cls(**{name: readers[name](value) for name, value in given.items()})  # type: ignore[operator]
        asks_for_resnet = (
            recipe.preset is Preset.PAPER or recipe.milestones or not recipe.pretrained
        )
        if asks_for_resnet and "method" not in given:
            return replace(recipe, method=FireMethod.GUARDED)
        return recipe

    @property
    def plan(self) -> TrainingPlan:
        plan = PLANS[self.preset]
        if not self.pretrained:
            plan = replace(plan, frozen_layers=0)
        if self.milestones:
            first = replace(plan.first, milestones=(10, 20, 40, 60))
            plan = replace(
                plan, first=first, second=replace(plan.second, milestones=(5, 15, 30, 40))
            )
        return plan
