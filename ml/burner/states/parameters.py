"""A fitted state model. It is apart from the fitting, whose libraries take 100 MB to import."""

from dataclasses import dataclass

from ml.burner.array_types import Floats
from ml.burner.features.projection import Projection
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
