"""The numeric precisions that a cascade can run in, and the check of each against float32."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from typing import Self

from ml.device import Compute
from ml.fire.inference.decisions import Decision, Reason
from ml.labels import Label

MIN_AGREEMENT = 0.995
MIN_VALIDATION_IMAGES = 30
"""The fewest validation images on which a faster precision can be checked against float32."""


class Precision(StrEnum):
    FLOAT32 = "float32"
    INT8 = "int8"
    BFLOAT16 = "bfloat16"
    INT8_AND_BFLOAT16 = "int8 and bfloat16"

    @property
    def int8(self) -> bool:
        """Whether ResNet34 is quantised."""
        return self in (Precision.INT8, Precision.INT8_AND_BFLOAT16)

    @property
    def bfloat16(self) -> bool:
        """Whether the networks that are not quantised run in mixed precision."""
        return self in (Precision.BFLOAT16, Precision.INT8_AND_BFLOAT16)


def fastest_first() -> list[Precision]:
    """The precisions that this machine runs efficiently. Float32 is always the last."""
    compute = Compute.detect()
    runs_well = {
        Precision.INT8_AND_BFLOAT16: compute.prefers_int8 and compute.bfloat16,
        Precision.INT8: compute.prefers_int8,
        Precision.BFLOAT16: compute.bfloat16,
        Precision.FLOAT32: True,
    }
    return [precision for precision, well in runs_well.items() if well]


def precisions_to_validate() -> list[Precision]:
    """`fastest_first`, plus int8 even with a GPU: a model trained on one is often run on a CPU."""
    precisions = fastest_first()
    if Compute.detect().int8 and Precision.INT8 not in precisions:
        precisions.append(Precision.INT8)
    return precisions


class FinalLabel(IntEnum):
    """An image's final label, ordered so that a lower value means that a fire is easier to miss."""

    NO_FIRE = 0
    FIRE_IF_TILED = 1
    FIRE = 2

    @classmethod
    def of(cls, decision: Decision) -> "FinalLabel":
        if decision.reason is Reason.TILE:
            return cls.FIRE_IF_TILED
        return cls.FIRE if decision.label is Label.FIRE else cls.NO_FIRE


@dataclass(frozen=True)
class Agreement:
    """How a faster precision's final labels compare with float32's, on the validation images."""

    images: int
    same: int
    fires_lost: int

    @classmethod
    def of(
        cls, found: Sequence[FinalLabel], reference: Sequence[FinalLabel], is_fire: Sequence[bool]
    ) -> Self:
        rows = list(zip(found, reference, is_fire, strict=True))
        return cls(
            images=len(rows),
            same=sum(fast == exact for fast, exact, _ in rows),
            fires_lost=sum(burning and fast < exact for fast, exact, burning in rows),
        )

    @property
    def passed(self) -> bool:
        return self.same >= MIN_AGREEMENT * self.images and not self.fires_lost
