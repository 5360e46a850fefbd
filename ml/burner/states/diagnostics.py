"""Diagnostics for a model's page, from which a person checks the states and their names."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ml.burner.array_types import Floats
from ml.burner.recipe import BurnerRecipe
from ml.burner.robust.network_states import NetworkStates
from ml.burner.states.parameters import StateModel
from ml.burner.states.state_model import StateLearner
from ml.burner.training_set import TrainingSet

SCATTER_POINTS = 1500
TYPICAL_FRAMES = 4


def compute_diagnostics(
    model: StateModel | NetworkStates,
    hidden: NDArray[np.intp],
    log_likelihoods: Floats,
    learner: StateLearner,
    data: TrainingSet,
    recipe: BurnerRecipe,
) -> dict[str, Any]:
    """JSON data. Lists are indexed by hidden state, so renaming states changes only `names`."""
    window_s = recipe.window_s
    components, shares = learner.components
    points = components.first(2)(data.features)
    stride = max(1, len(points) // SCATTER_POINTS)
    states = []
    for state, p_stay in enumerate(model.transitions.diagonal()):
        members = np.flatnonzero(hidden == state)
        # Take the likeliest frame from each part of the campaign, not four neighbouring ones.
        parts = [part for part in np.array_split(members, TYPICAL_FRAMES) if len(part)]
        typical = data.indices[[part[log_likelihoods[part, state].argmax()] for part in parts]]
        states.append(
            {
                "seconds": len(members) * window_s,
                "dwell_s": window_s / (1 - p_stay) if p_stay < 1 else None,
                "typical": (typical * (1, window_s)).tolist(),
                "points": points[members[::stride]].round(3).tolist(),
            }
        )
    return {
        "names": list(map(int, model.names)),
        "states": states,
        "transitions": model.transitions.tolist(),
        "explained_variance": shares,
    }
