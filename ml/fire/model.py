"""A trained cascade, and its bundle."""

from dataclasses import asdict, dataclass
from typing import Self

from ml.bundle import Bundle
from ml.fire.dino import Dino
from ml.fire.dual_arch import DualArchClassNet
from ml.fire.examples import Label
from ml.fire.novelty import Novelty
from ml.fire.opinion import Opinion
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


@dataclass(frozen=True, kw_only=True)
class FireModel:
    recipe: FireRecipe
    first: FirstStage
    second: DualArchClassNet
    thresholds: Thresholds
    temperatures: Temperatures = Temperatures()
    novelty: Novelty | None = None
    opinion: Opinion | None = None

    def to_bundle(self) -> Bundle:
        sources = [RESNET34] * self.recipe.pretrained + [DINOV2_SMALL] * bool(self.opinion)
        manifest = {
            "recipe": asdict(self.recipe),
            "classes": [Label.NON_FIRE, Label.FIRE],
            "input": {"side": SIDE, "mean": MEAN, "deviation": DEVIATION},
            "thresholds": asdict(self.thresholds),
            "temperatures": asdict(self.temperatures),
            "pretrained": list(map(asdict, sources)),
        }
        parts = {"first": export_weights(self.first), "second": export_weights(self.second)}
        if self.novelty:
            parts["novelty"] = asdict(self.novelty)
        if self.opinion:
            parts["dino"] = export_weights(self.opinion.network)
            parts["opinion"] = {"weights": self.opinion.weights, "bias": self.opinion.bias}
        return Bundle(KIND, manifest, parts)

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        manifest, parts = bundle.manifest, bundle.parts
        opinion = None
        if "opinion" in parts:
            opinion = Opinion(restore_weights(Dino(), parts["dino"]), **parts["opinion"])
        return cls(
            recipe=FireRecipe.from_json(manifest["recipe"]),
            first=restore_weights(FirstStage(), parts["first"]),
            second=restore_weights(DualArchClassNet(), parts["second"]),
            thresholds=Thresholds(**manifest["thresholds"]),
            temperatures=Temperatures(**manifest["temperatures"]),
            novelty=Novelty(**parts["novelty"]) if "novelty" in parts else None,
            opinion=opinion,
        )
