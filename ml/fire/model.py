"""A model of the `guarded` or `paper` method, and its bundle."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import torch

from ml.bundle import Arrays, Bundle
from ml.errors import InputError
from ml.fire import format_1
from ml.fire.data.preprocessing import Preprocessing
from ml.fire.inference.decisions import DecisionRule
from ml.fire.inference.out_of_distribution import OutOfDistributionDetector
from ml.fire.inference.precision import Precision, fastest_first
from ml.fire.inference.three_way import Thresholds
from ml.fire.inference.tiles import Tiling
from ml.fire.networks.dinov2 import Dinov2
from ml.fire.networks.dual_arch import DualArchClassNet
from ml.fire.networks.int8 import Int8Features
from ml.fire.networks.linear_probe import LinearProbe
from ml.fire.networks.resnet import FirstStage
from ml.fire.recipe import FireRecipe
from ml.labels import Label
from ml.pretrained import Pretrained
from ml.weights import export_weights, restore_weights

KIND = "fire"
CLASSES = [Label.NON_FIRE, Label.FIRE]
"""In the order of ResNet34's two outputs."""


@dataclass(frozen=True)
class Temperatures:
    """What each network's log odds are divided by."""

    first: float = 1.0
    second: float = 1.0
    probe: float = 1.0


@dataclass(frozen=True)
class Calibration:
    """Thresholds and temperatures, fitted to the scores of one precision and valid only for it."""

    thresholds: Thresholds
    temperatures: Temperatures = Temperatures()
    ood_threshold: float | None = None
    """An image further than this from the training images is out of distribution."""

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return cls(
            Thresholds(**data["thresholds"]),
            Temperatures(**data["temperatures"]),
            data["ood_threshold"],
        )


@dataclass(frozen=True, kw_only=True)
class ResNetModel:
    recipe: FireRecipe
    first: FirstStage
    second: DualArchClassNet
    calibrations: Mapping[Precision, Calibration]
    """Float32's, and one for each faster precision that was found to agree with it."""
    ood_detector: OutOfDistributionDetector | None = None
    probe: LinearProbe | None = None
    activation_stats: Arrays = field(default_factory=dict)
    """ResNet34's calibration statistics for int8. See `int8.collect_activation_stats`."""
    preprocessing: Preprocessing = field(default_factory=Preprocessing)
    decision_rule: DecisionRule = field(default_factory=DecisionRule)
    tiling: Tiling = field(default_factory=Tiling)
    pretrained: tuple[Pretrained, ...] = ()
    """Where its pretrained weights came from, and under which licence."""

    @cached_property
    def precision(self) -> Precision:
        """The fastest calibrated precision on this machine, or else any calibrated one."""
        return next(each for each in (*fastest_first(), *Precision) if each in self.calibrations)

    @property
    def calibration(self) -> Calibration:
        return self.calibrations[self.precision]

    @property
    def thresholds(self) -> Thresholds:
        return self.calibration.thresholds

    def with_precision(self, precision: Precision, calibration: Calibration | None = None) -> Self:
        """A copy of the model that always runs in this precision."""
        return replace(self, calibrations={precision: calibration or self.calibrations[precision]})

    @cached_property
    def resnet_map(self) -> Callable[[torch.Tensor], torch.Tensor]:
        """`first.features`, in the model's precision."""
        if self.precision.int8:
            return Int8Features(self.first, self.activation_stats)
        return self.first.features

    def to_bundle(self) -> Bundle:
        manifest: dict[str, Any] = {
            "recipe": asdict(self.recipe),
            "classes": CLASSES,
            "preprocessing": asdict(self.preprocessing),
            "decision_rule": asdict(self.decision_rule),
            "tiling": asdict(self.tiling),
            "calibrations": {name: asdict(each) for name, each in self.calibrations.items()},
            "pretrained": list(map(asdict, self.pretrained)),
        }
        first, frozen = export_weights(self.first), {}
        if layers := self.recipe.plan.frozen_layers:
            names = [name for name in first if FirstStage.layer_of(name) < layers]
            frozen["first_frozen"] = {name: first.pop(name) for name in names}
        parts = {
            "first": first,
            "second": export_weights(self.second),
            "activation_stats": self.activation_stats,
        }
        if detector := self.ood_detector:
            manifest["ood_neighbour"] = detector.neighbour
            parts["ood_detector"] = {"centre": detector.centre, "known": detector.known}
        if self.probe:
            frozen["dinov2"] = export_weights(self.probe.network)
            parts["probe"] = {"weights": self.probe.weights, "bias": self.probe.bias}
        return Bundle(KIND, manifest, parts | frozen, frozen=tuple(frozen))

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        if bundle.format == 1:
            bundle = format_1.upgrade(bundle)
        manifest, parts = bundle.manifest, bundle.parts
        if manifest["classes"] != CLASSES:
            raise InputError(f"This model's classes are not {' and '.join(CLASSES)}, in order.")
        preprocessing = Preprocessing.from_json(manifest["preprocessing"])
        probe = detector = None
        if "probe" in parts:
            network = restore_weights(Dinov2(preprocessing.side), parts["dinov2"])
            probe = LinearProbe(network, **parts["probe"])
        if arrays := parts.get("ood_detector"):
            detector = OutOfDistributionDetector(
                arrays["centre"], arrays["known"], manifest["ood_neighbour"]
            )
        return cls(
            recipe=FireRecipe.from_json(manifest["recipe"]),
            first=restore_weights(FirstStage(), parts["first"] | parts.get("first_frozen", {})),
            second=restore_weights(DualArchClassNet(), parts["second"]),
            calibrations={
                Precision(name): Calibration.from_json(each)
                for name, each in manifest["calibrations"].items()
            },
            ood_detector=detector,
            probe=probe,
            activation_stats=parts.get("activation_stats", {}),
            preprocessing=preprocessing,
            decision_rule=DecisionRule(**manifest["decision_rule"]),
            tiling=Tiling.from_json(manifest["tiling"]),
            pretrained=tuple(Pretrained(**source) for source in manifest["pretrained"]),
        )
