"""A trained burner model, and its bundle."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from ml.bundle import Bundle
from ml.burner.arrays import Floats
from ml.burner.autoencoder import Encoder
from ml.burner.decoding import Decoding
from ml.burner.familiarity import Familiarity
from ml.burner.features import Measure, Measured, Projection
from ml.burner.gaussians import Gaussians
from ml.burner.hmm import Fit
from ml.burner.levels import Levels
from ml.burner.recipe import BurnerRecipe
from ml.burner.seconds import Seconds
from ml.burner.state_models import StateModel
from ml.burner.states import State
from ml.errors import InputError
from ml.memo import Memo
from ml.weights import export_weights, restore_weights

KIND = "burner"


@dataclass(frozen=True, kw_only=True)
class BurnerModel:
    recipe: BurnerRecipe
    encoder: Encoder | None
    """None for the hand-crafted features."""
    states: StateModel
    levels: Levels
    familiarity: Familiarity
    lag_s: int | None
    """How long the flame took to follow the log, if that could be told."""
    portrait: dict[str, Any]
    """What the model's page shows. See `portrait.portray`."""

    @property
    def live_decoding(self) -> Decoding:
        return Decoding.BEST_PATH if self.recipe.method.is_papers else Decoding.FILTER

    def evidence(self, seconds: Seconds, measured: Measured) -> Floats:
        """The log likelihoods (n, hidden states). What `measured` lacks is added to it."""
        projection = self.states.projection
        for measure in set(projection.measures) - set(measured):
            measured[measure] = measure.of(seconds, self.encoder)
        return self.states.fit.emissions.log_densities(projection(measured))

    def renamed(self, names: Sequence[State]) -> Self:
        """The same model, with a person's name for each hidden state."""
        if len(set(names)) != len(self.states.names):
            raise InputError("Give each state a different name.")
        portrait = self.portrait | {"names": list(map(int, names)), "named_by": "person"}
        return replace(self, states=replace(self.states, names=tuple(names)), portrait=portrait)

    def to_bundle(self) -> Bundle:
        fit = self.states.fit
        manifest = {
            "recipe": asdict(self.recipe),
            "measures": self.states.projection.measures,
            "names": [name.slug for name in self.states.names],
            "levels": asdict(self.levels),
            "lag_s": self.lag_s,
            "log_likelihood": fit.log_likelihood,
            "converged": fit.converged,
            "portrait": self.portrait,
        }
        parts = {
            "encoder": export_weights(self.encoder) if self.encoder else {},
            "projection": self.states.projection.arrays(),
            "emissions": asdict(fit.emissions),
            "chain": {"transitions": fit.transitions},
            "familiarity": asdict(self.familiarity),
        }
        return Bundle(KIND, manifest, parts)

    @classmethod
    def from_bundle(cls, bundle: Bundle, memo: Memo = Memo()) -> Self:
        manifest, parts = bundle.manifest, bundle.parts
        recipe = BurnerRecipe.from_json(manifest["recipe"])
        encoder = None
        if "encoder" in parts:
            encoder = restore_weights(Encoder(recipe.latent_size), parts["encoder"])
            encoder = encoder.remembering(memo)
        fit = Fit(
            Gaussians(**parts["emissions"]),
            parts["chain"]["transitions"],
            manifest["log_likelihood"],
            manifest["converged"],
        )
        projection = Projection(tuple(map(Measure, manifest["measures"])), **parts["projection"])
        return cls(
            recipe=recipe,
            encoder=encoder,
            states=StateModel(projection, fit, tuple(map(State.parse, manifest["names"]))),
            levels=Levels(**manifest["levels"]),
            familiarity=Familiarity(**parts["familiarity"]),
            lag_s=manifest["lag_s"],
            portrait=manifest["portrait"],
        )
