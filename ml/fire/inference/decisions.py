"""What the cascade says of an image, and why."""

from dataclasses import dataclass
from enum import StrEnum

from ml.fire.inference.three_way import Domain
from ml.labels import Label


class Stage(StrEnum):
    FIRST = "first_stage"
    SECOND = "second_stage"


class Reason(StrEnum):
    NONE = ""
    UNSURE = "the first stage was unsure"
    UNFAMILIAR = "unlike the training images"
    TILE = "a small flame in one tile"


@dataclass(frozen=True, kw_only=True)
class DecisionRule:
    """How the second stage's scores become a decision. A bundle holds these settings."""

    dual_arch_weight: float = 0.25
    """DualArchClassNet's share of the log odds. DINOv2's linear probe has the rest."""
    dual_arch_weight_out_of_distribution: float = 0.0
    """It is built on ResNet34's features, so it fails on the same unfamiliar scenes."""
    min_confidence: float = 0.8
    """Below this probability for the label that it chose, the second stage asks for a review."""
    min_tile_p_fire: float = 0.9
    """From this probability in one tile, an image counts as fire and goes to review."""

    def is_doubtful(self, p_fire: float) -> bool:
        return max(p_fire, 1 - p_fire) < self.min_confidence


@dataclass(frozen=True, kw_only=True)
class Decision:
    p_fire: float
    domain: Domain
    reason: Reason
    needs_review: bool
    p_first: float
    """ResNet34's own probability of fire."""
    p_second: float | None
    """DualArchClassNet's, if it was asked."""
    p_opinion: float | None = None
    """DINOv2's, if it was asked."""
    embedding_hash: bytes = b""
    heat: bytes = b""
    """Where ResNet34 found evidence of fire: 7 by 7 levels, row by row."""

    @property
    def label(self) -> Label:
        return Label.of(self.p_fire > 0.5)

    @property
    def decided_by(self) -> Stage:
        return Stage.SECOND if self.domain is Domain.BOUNDARY else Stage.FIRST
