"""A trained burner model, and its bundle."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from ml.bundle import Bundle
from ml.burner import format_1
from ml.burner.array_types import Floats
from ml.burner.features.autoencoder import Encoder
from ml.burner.features.out_of_distribution import OutOfDistributionDetector
from ml.burner.features.preprocessing import Preprocessing
from ml.burner.features.projection import FeatureKind, Features, Projection
from ml.burner.features.seconds import FLICKER_SIDE, Seconds
from ml.burner.features.signal_thresholds import SignalThresholds
from ml.burner.recipe import BurnerRecipe
from ml.burner.states.decoding import Decoding
from ml.burner.states.gaussians import Gaussians
from ml.burner.states.parameters import FittedHmm, StateModel
from ml.burner.view import FRAME_SIDE
from ml.errors import InputError
from ml.feature_cache import FeatureCache
from ml.labels import State
from ml.weights import export_weights, restore_weights

KIND = "burner"
INPUT = {"side": FRAME_SIDE, "flicker_side": FLICKER_SIDE}
"""The side, in pixels, of a mean frame and of a flicker map. The weights need these sizes."""


@dataclass(frozen=True, kw_only=True)
class BurnerModel:
    recipe: BurnerRecipe
    encoder: Encoder | None
    """None for the hand-crafted features."""
    states: StateModel
    signal_thresholds: SignalThresholds
    ood_detector: OutOfDistributionDetector
    lag_s: int | None
    """The flame's lag behind the log of its first campaign, or None if it is not known."""
    diagnostics: dict[str, Any]
    """What the model's page shows. See `compute_diagnostics`."""
    live_decoding: Decoding
    preprocessing: Preprocessing = Preprocessing()
    min_confidence: float = 0.7
    """A second whose likeliest state has a lower probability is marked as uncertain."""

    def log_likelihoods(self, seconds: Seconds, features: Features) -> Floats:
        """Emission log likelihoods (n, hidden states). Missing `features` are added in place."""
        projection = self.states.projection
        for kind in set(projection.feature_kinds) - set(features):
            features[kind] = kind.of(seconds, self.encoder)
        return self.states.fit.emissions.log_densities(projection(features))

    def renamed(self, names: Sequence[State]) -> Self:
        """The same model, with a person's name for each hidden state."""
        if len(set(names)) != len(self.states.names):
            raise InputError("Give each state a different name.")
        diagnostics = self.diagnostics | {"names": list(map(int, names)), "named_by": "person"}
        return replace(
            self, states=replace(self.states, names=tuple(names)), diagnostics=diagnostics
        )

    def to_bundle(self) -> Bundle:
        fit = self.states.fit
        manifest = {
            "recipe": asdict(self.recipe),
            "feature_kinds": self.states.projection.feature_kinds,
            "names": [name.slug for name in self.states.names],
            "signal_thresholds": asdict(self.signal_thresholds),
            "input": INPUT,
            "preprocessing": asdict(self.preprocessing),
            "live_decoding": self.live_decoding,
            "min_confidence": self.min_confidence,
            "lag_s": self.lag_s,
            "log_likelihood": fit.log_likelihood,
            "converged": fit.converged,
            "diagnostics": self.diagnostics,
        }
        parts = {
            "encoder": export_weights(self.encoder) if self.encoder else {},
            "projection": self.states.projection.arrays(),
            "emissions": asdict(fit.emissions),
            "chain": {"transitions": fit.transitions},
            "ood_detector": asdict(self.ood_detector),
        }
        return Bundle(KIND, manifest, parts)

    @classmethod
    def from_bundle(cls, bundle: Bundle, feature_cache: FeatureCache = FeatureCache()) -> Self:
        if bundle.format == 1:
            bundle = format_1.upgrade(bundle)
        manifest, parts = bundle.manifest, bundle.parts
        if manifest["input"] != INPUT:
            raise InputError("This model was made for frames of another size.")
        recipe = BurnerRecipe.from_json(manifest["recipe"])
        encoder = None
        if "encoder" in parts:
            encoder = restore_weights(Encoder(recipe.latent_size), parts["encoder"])
            encoder = encoder.with_cache(feature_cache)
        fit = FittedHmm(
            Gaussians(**parts["emissions"]),
            parts["chain"]["transitions"],
            manifest["log_likelihood"],
            manifest["converged"],
        )
        projection = Projection(
            tuple(map(FeatureKind, manifest["feature_kinds"])), **parts["projection"]
        )
        return cls(
            recipe=recipe,
            encoder=encoder,
            states=StateModel(projection, fit, tuple(map(State.parse, manifest["names"]))),
            signal_thresholds=SignalThresholds(**manifest["signal_thresholds"]),
            ood_detector=OutOfDistributionDetector(**parts["ood_detector"]),
            live_decoding=Decoding(manifest["live_decoding"]),
            preprocessing=Preprocessing(**manifest["preprocessing"]),
            min_confidence=manifest["min_confidence"],
            lag_s=manifest["lag_s"],
            diagnostics=manifest["diagnostics"],
        )
