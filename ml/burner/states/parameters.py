"""A fitted state model. It is apart from the fitting, whose libraries take 100 MB to import."""

from dataclasses import asdict, dataclass
from typing import Any, Self

from ml.bundle import Arrays, Bundle
from ml.burner.array_types import Floats
from ml.burner.features.projection import FeatureKind, Features, Projection
from ml.burner.states.gaussians import Gaussians
from ml.labels import State


@dataclass(frozen=True)
class FittedHmm:
    emissions: Gaussians
    transitions: Floats
    log_likelihood: float
    converged: bool


@dataclass(frozen=True)
class StateModel:
    projection: Projection
    fit: FittedHmm
    names: tuple[State, ...] = ()
    """The burner state that each hidden state stands for, by hidden state index."""

    @property
    def transitions(self) -> Floats:
        return self.fit.transitions

    def log_likelihoods(self, features: Features) -> Floats:
        """(n, hidden states)."""
        return self.fit.emissions.log_densities(self.projection(features))

    def to_bundle(self) -> tuple[dict[str, Any], dict[str, Arrays]]:
        """Its entries in a bundle's manifest, and its parts."""
        manifest = {
            "feature_kinds": self.projection.feature_kinds,
            "log_likelihood": self.fit.log_likelihood,
            "converged": self.fit.converged,
        }
        return manifest, {
            "projection": self.projection.arrays(),
            "emissions": asdict(self.fit.emissions),
            "chain": {"transitions": self.transitions},
        }

    @classmethod
    def from_bundle(cls, bundle: Bundle, names: tuple[State, ...]) -> Self:
        manifest, parts = bundle.manifest, bundle.parts
        fit = FittedHmm(
            Gaussians(**parts["emissions"]),
            parts["chain"]["transitions"],
            manifest["log_likelihood"],
            manifest["converged"],
        )
        feature_kinds = tuple(map(FeatureKind, manifest["feature_kinds"]))
        return cls(Projection(feature_kinds, **parts["projection"]), fit, names)
