"""A model of the SigLIP method, and its bundle. With no heads and no probes, it is `ready`."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, Self

from ml.bundle import Arrays, Bundle
from ml.device import Compute
from ml.feature_cache import FeatureCache
from ml.fire.inference.three_way import Thresholds
from ml.fire.inference.tiles import Tiling
from ml.fire.networks.siglip import ImageTower
from ml.fire.recipe import FireRecipe
from ml.fire.siglip.features import ALL_PATCHES, FeatureExtractor
from ml.fire.siglip.flicker import FlickerSettings
from ml.fire.siglip.kernel_head import KernelHead
from ml.fire.siglip.patch_probe import PatchExtractor, PatchProbe
from ml.fire.siglip.zero_shot import ZeroShotClassifier, ZeroShotSettings
from ml.labels import Hazard
from ml.pretrained import DINOV2_SMALL, SIGLIP, VOCABULARY_FILE, Pretrained
from ml.progress import Progress, Report, silent

LOWEST_THRESHOLDS = Thresholds(fire=0.97, non_fire=0.985)
"""The first stage reads only part of an image, so it must be at least this sure to decide alone."""


class Reading(StrEnum):
    """How much of an image SigLIP reads."""

    PARTIAL = "partial"
    FULL = "full"


@dataclass(frozen=True, kw_only=True)
class CascadeSettings:
    """The limits and the biases are in log odds."""

    partial_patches: int = 76
    sure_of_fire: float = 2.2
    """Nearer to zero than this, the answer on fire needs a person. It is a probability of 0.9."""
    sure_of_smoke: float = 1.1
    aerial: float = -1.2
    """Above this, a picture is taken to be a view from the air."""
    partial_margin: float = 1.4
    """How far a partial reading may underrate smoke, or a view from the air."""
    tile_scale: float = 0.6
    tile_bias: float = -3.0
    """These discount a tile's log odds. Enlarged, a lamp or a lit tree can look like a flame."""
    flicker: float = 1.0
    """What a flickering spot adds to the log odds of the picture, or of a tile around it."""
    same_scene: float = 0.95
    """The cosine similarity from which a picture shows the same scene as a labelled one."""


@dataclass(frozen=True)
class SmokeFusion:
    """Combines the smoke probe's best patch with SigLIP's answer on the whole picture."""

    whole_weight: float
    scale: float = 1.0
    bias: float = 0.0

    def log_odds(self, best_patch: Any, whole: Any) -> Any:
        """It takes numbers or arrays."""
        return self.scale * (best_patch + self.whole_weight * whole) + self.bias


@dataclass(frozen=True, kw_only=True)
class SiglipModel:
    recipe: FireRecipe
    tower_weights: Arrays = field(repr=False)
    zero_shot: ZeroShotClassifier = field(repr=False)
    thresholds: Thresholds = LOWEST_THRESHOLDS
    heads: Mapping[tuple[Reading, Hazard], KernelHead] = field(default_factory=dict, repr=False)
    dinov2_weights: Arrays = field(default_factory=dict, repr=False)
    probes: Mapping[Hazard, PatchProbe] = field(default_factory=dict, repr=False)
    """A hazard's probe draws its boxes. Smoke's also helps to decide, given `smoke_fusion`."""
    smoke_fusion: SmokeFusion | None = None
    settings: CascadeSettings = field(default_factory=CascadeSettings)
    tiling: Tiling = field(
        default_factory=lambda: Tiling(scales=(3, 7), tiles_per_scale=1, min_flame_share=0.001)
    )
    flicker: FlickerSettings = field(default_factory=FlickerSettings)
    compute: Compute = field(default_factory=Compute.detect)

    @classmethod
    def ready(cls, feature_cache: FeatureCache = FeatureCache(), progress: Report = silent) -> Self:
        """The model that has learnt from no label. It downloads the weights if need be."""
        SIGLIP.find(VOCABULARY_FILE)
        path = SIGLIP.find(progress=progress)
        progress(Progress("Embedding the phrases", 1))
        return cls(
            recipe=FireRecipe(),
            zero_shot=ZeroShotClassifier.pretrained(feature_cache),
            tower_weights=ImageTower.published_weights(path),
        )

    @cached_property
    def extractor(self) -> FeatureExtractor:
        return FeatureExtractor(self.tower_weights, self.zero_shot.directions, self.compute)

    @cached_property
    def patch_extractor(self) -> PatchExtractor:
        return PatchExtractor(self.dinov2_weights, self.compute)

    def first_reading(self, *, is_frame: bool) -> Reading:
        """A camera's small changes and a distant plume need every patch, even in stage one."""
        return Reading.FULL if is_frame or self.smoke_fusion else Reading.PARTIAL

    def patches(self, reading: Reading) -> int:
        return self.settings.partial_patches if reading is Reading.PARTIAL else ALL_PATCHES

    @property
    def pretrained(self) -> tuple[Pretrained, ...]:
        return (SIGLIP, DINOV2_SMALL) if self.probes else (SIGLIP,)

    def to_bundle(self) -> Bundle:
        manifest = {
            "recipe": asdict(self.recipe),
            "zero_shot": asdict(self.zero_shot.settings),
            "thresholds": asdict(self.thresholds),
            "smoke_fusion": self.smoke_fusion and asdict(self.smoke_fusion),
            "cascade": asdict(self.settings),
            "tiling": asdict(self.tiling),
            "flicker": asdict(self.flicker),
            "pretrained": list(map(asdict, self.pretrained)),
        }
        frozen = {"siglip": self.tower_weights} | (
            {"dinov2": self.dinov2_weights} if self.probes else {}
        )
        parts = {
            "phrases": self.zero_shot.phrases,
            **{
                f"{reading}_{hazard}_head": vars(head)
                for (reading, hazard), head in self.heads.items()
            },
            **{f"{hazard}_probe": vars(probe) for hazard, probe in self.probes.items()},
        }
        return Bundle("fire", manifest, parts | frozen, frozen=tuple(frozen))

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        manifest, parts = bundle.manifest, bundle.parts
        return cls(
            recipe=FireRecipe.from_json(manifest["recipe"]),
            tower_weights=parts["siglip"],
            zero_shot=ZeroShotClassifier(
                parts["phrases"], ZeroShotSettings(**manifest["zero_shot"])
            ),
            thresholds=Thresholds(**manifest["thresholds"]),
            heads={
                (reading, hazard): KernelHead(**arrays)
                for reading in Reading
                for hazard in Hazard
                if (arrays := parts.get(f"{reading}_{hazard}_head"))
            },
            dinov2_weights=parts.get("dinov2", {}),
            probes={
                hazard: PatchProbe(**arrays)
                for hazard in Hazard
                if (arrays := parts.get(f"{hazard}_probe"))
            },
            smoke_fusion=manifest["smoke_fusion"] and SmokeFusion(**manifest["smoke_fusion"]),
            settings=CascadeSettings(**manifest["cascade"]),
            tiling=Tiling.from_json(manifest["tiling"]),
            flicker=FlickerSettings(**manifest["flicker"]),
        )
