"""The cascade's decision on an image, and the settings that combine its scores."""

from dataclasses import dataclass
from enum import StrEnum

from ml.fire.inference.detections import Detection
from ml.fire.inference.three_way import Domain
from ml.labels import Hazard, Label


class CascadeStage(StrEnum):
    FIRST = "first_stage"
    SECOND = "second_stage"


class Reason(StrEnum):
    NONE = ""
    UNSURE = "the first stage was unsure"
    UNFAMILIAR = "unlike the training images"
    TILE = "a small flame in one tile"
    SMOKE = "it may show smoke"
    AERIAL = "a view from the air"
    FLICKER = "a small spot flickers like a flame"


@dataclass(frozen=True, kw_only=True)
class DecisionRule:
    """How the second stage's scores become a decision. A bundle holds these settings."""

    dual_arch_weight: float = 0.25
    """DualArchClassNet's share of the log odds. DINOv2's linear probe has the rest."""
    dual_arch_weight_out_of_distribution: float = 0.0
    """Its share on out-of-distribution images. It uses ResNet34's features, so fails there too."""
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
    """The first stage's own probability of fire."""
    p_second: float | None
    """That of DualArchClassNet or of SigLIP's full reading, or None if it was not run."""
    p_opinion: float | None = None
    """That of DINOv2's linear probe or of SigLIP's closer look, or None if it was not run."""
    p_smoke: float | None = None
    """None from a model that knows nothing of smoke."""
    boxes: tuple[Detection, ...] = ()
    """Where the fire and the smoke are, the strongest of each first."""
    embedding_hash: bytes = b""
    heat: bytes = b""
    """Where the evidence of fire lies: a square grid of bytes from 0 to 255, row by row."""

    @property
    def label(self) -> Label:
        return Label.of(self.p_fire > 0.5)

    @property
    def smoke(self) -> bool | None:
        return None if self.p_smoke is None else self.p_smoke > 0.5

    def says(self, hazard: Hazard) -> bool:
        return self.label is Label.FIRE if hazard is Hazard.FIRE else bool(self.smoke)

    @property
    def decided_by(self) -> CascadeStage:
        return CascadeStage.SECOND if self.domain is Domain.BOUNDARY else CascadeStage.FIRST
