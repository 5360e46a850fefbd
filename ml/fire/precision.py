"""The number formats that a cascade can run in, and the check that lets it leave float32."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from ml.device import Compute

LEAST_AGREEMENT = 0.995
FEWEST_TO_CHECK = 30
"""Validation images. Agreement on fewer would show too little."""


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
    """What this machine runs well. Float32 is always the last."""
    compute, faster = Compute.detect(), []
    if compute.prefers_int8:
        faster += [Precision.INT8_AND_BFLOAT16] * compute.bfloat16 + [Precision.INT8]
    if compute.bfloat16:
        faster.append(Precision.BFLOAT16)
    return [*faster, Precision.FLOAT32]


def worth_checking() -> list[Precision]:
    """Those, and int8 even beside a GPU: a model that is trained on one is often run without."""
    return list(dict.fromkeys([*fastest_first(), *[Precision.INT8] * Compute.detect().int8]))


@dataclass(frozen=True)
class Agreement:
    """How a faster precision's final labels compare with float32's, on the validation images."""

    images: int
    same: int
    fires_lost: int

    @classmethod
    def of(cls, said: Sequence[bool], reference: Sequence[bool], is_fire: Sequence[bool]) -> Self:
        rows = list(zip(said, reference, is_fire, strict=True))
        return cls(
            images=len(rows),
            same=sum(fast == exact for fast, exact, _ in rows),
            fires_lost=rows.count((False, True, True)),
        )

    @property
    def passed(self) -> bool:
        return self.same >= LEAST_AGREEMENT * self.images and not self.fires_lost
