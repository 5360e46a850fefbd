"""What the cascade says of an image, and why."""

from dataclasses import dataclass
from enum import StrEnum

from ml.fire.examples import Label
from ml.fire.three_way import Domain

SURE = 0.8
"""A second-stage probability below this, for the label that it chose, needs a person."""


class Stage(StrEnum):
    FIRST = "first_stage"
    SECOND = "second_stage"


class Reason(StrEnum):
    NONE = ""
    UNSURE = "the first stage was unsure"
    UNFAMILIAR = "unlike the training images"
    TILE = "a small flame in one tile"


@dataclass(frozen=True, kw_only=True)
class Decision:
    p_fire: float
    domain: Domain
    reason: Reason
    p_first: float
    """ResNet34's own probability of fire."""
    p_second: float | None
    """DualArchClassNet's, if it was asked."""
    p_opinion: float | None = None
    """DINOv2's, if it was asked."""
    likeness: bytes = b""
    heat: bytes = b""
    """Where ResNet34 found evidence of fire: 7 by 7 levels, row by row."""

    @property
    def label(self) -> Label:
        return Label.of(self.p_fire > 0.5)

    @property
    def decided_by(self) -> Stage:
        return Stage.SECOND if self.domain is Domain.BOUNDARY else Stage.FIRST

    @property
    def needs_review(self) -> bool:
        doubtful = max(self.p_fire, 1 - self.p_fire) < SURE or self.reason is Reason.TILE
        return self.domain is Domain.BOUNDARY and doubtful
