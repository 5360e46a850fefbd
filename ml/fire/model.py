"""A trained cascade, and its bundle."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch

from ml.bundle import Arrays, Bundle
from ml.fire.dino import Dino
from ml.fire.dual_arch import DualArchClassNet
from ml.fire.examples import Label
from ml.fire.int8 import Int8Features
from ml.fire.novelty import Novelty
from ml.fire.opinion import Opinion
from ml.fire.precision import Precision, fastest_first
from ml.fire.recipe import FireRecipe
from ml.fire.resnet import FirstStage
from ml.fire.three_way import Thresholds
from ml.fire.transforms import DEVIATION, MEAN, SIDE
from ml.pretrained import DINOV2_SMALL, RESNET34
from ml.weights import export_weights, restore_weights

KIND = "fire"


@dataclass(frozen=True)
class Temperatures:
    """What each network's log odds are divided by."""

    first: float = 1.0
    second: float = 1.0
    opinion: float = 1.0


@dataclass(frozen=True)
class Calibration:
    """What is set on the scores of one precision, and holds only for those."""

    thresholds: Thresholds
    temperatures: Temperatures = Temperatures()
    unfamiliar_beyond: float | None = None

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return cls(
            Thresholds(**data["thresholds"]),
            Temperatures(**data["temperatures"]),
            data["unfamiliar_beyond"],
        )


@dataclass(frozen=True, kw_only=True)
class FireModel:
    recipe: FireRecipe
    first: FirstStage
    second: DualArchClassNet
    calibrations: Mapping[Precision, Calibration]
    """Float32's, and one for each faster precision that was found to agree with it."""
    novelty: Novelty | None = None
    opinion: Opinion | None = None
    surveyed: Arrays = field(default_factory=dict)
    """What int8 needs to know of ResNet34. See `int8.survey`."""

    @cached_property
    def precision(self) -> Precision:
        """The fastest that this machine runs well. Failing those, the one that it was given."""
        return next(each for each in (*fastest_first(), *Precision) if each in self.calibrations)

    @property
    def calibration(self) -> Calibration:
        return self.calibrations[self.precision]

    def only_in(self, precision: Precision, calibration: Calibration | None = None) -> Self:
        return replace(self, calibrations={precision: calibration or self.calibrations[precision]})

    @cached_property
    def resnet_map(self) -> Callable[[torch.Tensor], torch.Tensor]:
        """`first.features`, in the model's precision."""
        if self.precision.int8:
            return Int8Features(self.first, self.surveyed)
        return self.first.features

    def to_bundle(self) -> Bundle:
        sources = [RESNET34] * self.recipe.pretrained + [DINOV2_SMALL] * bool(self.opinion)
        faster = dict(self.calibrations)
        exact = faster.pop(Precision.FLOAT32)
        manifest = {
            "recipe": asdict(self.recipe),
            "classes": [Label.NON_FIRE, Label.FIRE],
            "input": {"side": SIDE, "mean": MEAN, "deviation": DEVIATION},
            "thresholds": asdict(exact.thresholds),
            "temperatures": asdict(exact.temperatures),
            "faster": {precision: asdict(each) for precision, each in faster.items()},
            "pretrained": list(map(asdict, sources)),
        }
        parts = {
            "first": export_weights(self.first),
            "second": export_weights(self.second),
            "surveyed": self.surveyed,
        }
        if self.novelty:
            limit = np.array(exact.unfamiliar_beyond, np.float32)
            parts["novelty"] = asdict(self.novelty) | {"limit": limit}
        if self.opinion:
            parts["dino"] = export_weights(self.opinion.network)
            parts["opinion"] = {"weights": self.opinion.weights, "bias": self.opinion.bias}
        return Bundle(KIND, manifest, parts)

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        manifest, parts = bundle.manifest, bundle.parts
        opinion = novelty = limit = None
        if "opinion" in parts:
            opinion = Opinion(restore_weights(Dino(), parts["dino"]), **parts["opinion"])
        if kept := parts.get("novelty"):
            novelty, limit = Novelty(kept["centre"], kept["known"]), float(kept["limit"])
        calibrations = {Precision.FLOAT32: manifest | {"unfamiliar_beyond": limit}}
        calibrations |= manifest.get("faster", {})
        return cls(
            recipe=FireRecipe.from_json(manifest["recipe"]),
            first=restore_weights(FirstStage(), parts["first"]),
            second=restore_weights(DualArchClassNet(), parts["second"]),
            calibrations={
                Precision(name): Calibration.from_json(each) for name, each in calibrations.items()
            },
            novelty=novelty,
            opinion=opinion,
            surveyed=parts.get("surveyed", {}),
        )
