"""A trained burner model, and its bundle."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from ml.bundle import Bundle
from ml.burner import format_1
from ml.burner.camera.view_reference import ViewReference
from ml.burner.features.autoencoder import Encoder
from ml.burner.features.out_of_distribution import OutOfDistributionDetector
from ml.burner.features.preprocessing import Preprocessing
from ml.burner.features.seconds import FLICKER_SIDE
from ml.burner.features.signal_thresholds import SignalThresholds
from ml.burner.recipe import BurnerMethod, BurnerRecipe
from ml.burner.robust.network_states import NetworkStates
from ml.burner.states.decoding import Decoding
from ml.burner.states.parameters import StateModel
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
    """None if the method has no auto-encoder."""
    states: StateModel | NetworkStates
    signal_thresholds: SignalThresholds
    ood_detector: OutOfDistributionDetector
    view_reference: ViewReference | None
    """None in a bundle of format 1 or 2."""
    lag_s: int | None
    """The flame's lag behind the log of its first campaign, or None if it is not known."""
    diagnostics: dict[str, Any]
    """What the model's page shows. See `compute_diagnostics`."""
    live_decoding: Decoding
    preprocessing: Preprocessing = Preprocessing()
    min_confidence: float = 0.7
    """A second whose likeliest state has a lower probability is marked as uncertain."""

    def renamed(self, names: Sequence[State]) -> Self:
        """The same model, with a person's name for each hidden state."""
        if len(set(names)) != len(self.states.names):
            raise InputError("Give each state a different name.")
        diagnostics = self.diagnostics | {"names": list(map(int, names)), "named_by": "person"}
        return replace(
            self, states=replace(self.states, names=tuple(names)), diagnostics=diagnostics
        )

    def to_bundle(self) -> Bundle:
        state_settings, state_parts = self.states.to_bundle()
        manifest = {
            "recipe": asdict(self.recipe),
            "names": [name.slug for name in self.states.names],
            "signal_thresholds": asdict(self.signal_thresholds),
            "input": INPUT,
            "preprocessing": asdict(self.preprocessing),
            "live_decoding": self.live_decoding,
            "min_confidence": self.min_confidence,
            "lag_s": self.lag_s,
            "diagnostics": self.diagnostics,
        }
        parts = {
            "encoder": export_weights(self.encoder) if self.encoder else {},
            "ood_detector": asdict(self.ood_detector),
            "view_reference": self.view_reference.arrays() if self.view_reference else {},
        }
        return Bundle(KIND, manifest | state_settings, parts | state_parts)

    @classmethod
    def from_bundle(cls, bundle: Bundle, feature_cache: FeatureCache = FeatureCache()) -> Self:
        if bundle.format == 1:
            bundle = format_1.upgrade(bundle)
        manifest, parts = bundle.manifest, bundle.parts
        if manifest["input"] != INPUT:
            raise InputError("This model was made for frames of another size.")
        recipe = BurnerRecipe.from_json(manifest["recipe"])
        encoder = view_reference = None
        if arrays := parts.get("encoder"):
            encoder = restore_weights(Encoder(recipe.latent_size), arrays).with_cache(feature_cache)
        if arrays := parts.get("view_reference"):
            view_reference = ViewReference.from_arrays(arrays)
        states = NetworkStates if recipe.method is BurnerMethod.ROBUST else StateModel
        return cls(
            recipe=recipe,
            encoder=encoder,
            states=states.from_bundle(bundle, tuple(map(State.parse, manifest["names"]))),
            signal_thresholds=SignalThresholds(**manifest["signal_thresholds"]),
            ood_detector=OutOfDistributionDetector(**parts["ood_detector"]),
            view_reference=view_reference,
            live_decoding=Decoding(manifest["live_decoding"]),
            preprocessing=Preprocessing(**manifest["preprocessing"]),
            min_confidence=manifest["min_confidence"],
            lag_s=manifest["lag_s"],
            diagnostics=manifest["diagnostics"],
        )
