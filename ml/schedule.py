"""Training schedules, as plain settings that need no torch."""

import math
from bisect import bisect
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal


class Preset(StrEnum):
    QUICK = "quick"
    STANDARD = "standard"
    PAPER = "paper"


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """An optimiser with a linear warm-up and then a cosine decay."""

    epochs: int
    batch_size: int
    learning_rate: float
    optimiser: Literal["adam", "sgd"] = "adam"
    warm_up: float = 0.1
    """The share of all steps over which the rate climbs from zero."""
    min_steps: int = 0
    """A small dataset gets extra epochs, until training takes at least this many steps."""
    milestones: tuple[int, ...] = ()
    """In place of the cosine: the epochs after which the rate falls tenfold."""

    def epochs_for(self, examples: int) -> int:
        batches = math.ceil(examples / self.batch_size)
        return max(self.epochs, math.ceil(self.min_steps / batches))

    def rate_at(self, step: int, batches: int, epochs: int) -> float:
        """The learning rate at `step`, counted from 0, with `batches` steps to an epoch."""
        steps = batches * epochs
        warm = math.ceil(self.warm_up * steps)
        if step < warm:
            return self.learning_rate * (step + 1) / warm
        if self.milestones:
            return self.learning_rate / 10.0 ** bisect(self.milestones, step // batches)
        return self.learning_rate * (1 + math.cos(math.pi * (step - warm) / (steps - warm))) / 2
