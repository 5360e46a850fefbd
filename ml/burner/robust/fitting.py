"""Fitting the default method: a state for each second, then the network, then the HMM."""

import numpy as np
from numpy.typing import NDArray

from ml.burner.array_types import Floats
from ml.burner.recipe import BurnerRecipe
from ml.burner.robust.examples import Examples, subsample
from ml.burner.robust.network_states import NetworkStates
from ml.burner.robust.steady_flame import UNSTABLE_BELOW
from ml.burner.robust.training import train_network
from ml.burner.training_set import TrainingSet
from ml.checkpoint import Checkpoint
from ml.labels import FLAME_STATES, UNLABELLED, State
from ml.progress import Report

DISTINCT_FROM = 8
"""A cluster is a state of its own if its usual departures add up to this. A real flame that drifts
while it stays stable gives clusters of up to 6."""
LEAST_TRANSITION = 0.01
"""Every change of state is given this probability, so that a sudden flame-out shows at once."""


def states_to_learn(
    data: TrainingSet, labels: NDArray[np.int8], clustered: NDArray[np.int8]
) -> NDArray[np.int8]:
    """(n,): the labels, and the states that clustering found for the unlabelled seconds.

    Clustering may split a steady flame by the light or the coal rate. A state that nobody labelled
    therefore counts as stable, unless its flame is out, or clearly departs from steady running.
    Clustering also tends to call only a flame-out unstable, so the weakest flames are added to it.
    """
    maps, states = data.grey_maps, np.where(labels == UNLABELLED, clustered, labels)
    best = states.min()
    examples = Examples.sample(maps, states, data.campaigns)
    steady = examples.steady_flame
    flameless = data.signal_thresholds.flameless(data.readings)
    for state in set(states) - set(labels) - {best}:
        members = states == state
        own = steady.equally_exposed(
            steady.maps.new_tensor(maps[subsample(np.flatnonzero(members))])
        )
        usual = steady.departures(own).median(dim=0).values
        if flameless[members].mean() < 0.5 and usual.relu().sum() < DISTINCT_FROM:
            states[members] = best
    guessed = (labels == UNLABELLED) & (states > best) & (data.campaigns == examples.main_campaign)
    strength = steady.strength(steady.maps.new_tensor(maps[guessed])).numpy(force=True)
    states[np.flatnonzero(guessed)[strength < UNSTABLE_BELOW]] = State.UNSTABLE
    return states


def fit_network_states(
    data: TrainingSet,
    states: NDArray[np.int8],
    recipe: BurnerRecipe,
    checkpoint: Checkpoint | None,
    progress: Report,
) -> tuple[NetworkStates, list[int]]:
    """The state model, and the states that it had to learn from imitations."""
    examples = Examples.sample(data.grey_maps, states, data.campaigns)
    network = train_network(
        examples,
        schedule=recipe.network_schedule,
        seed=recipe.seed,
        progress=progress,
        checkpoint=checkpoint,
    )
    unseen = [state for state, seen in enumerate(examples.seen) if not seen]
    return NetworkStates(network, _transitions(states, data.lengths, unseen)), unseen


def _transitions(states: NDArray[np.int8], lengths: list[int], unseen: list[int]) -> Floats:
    """How often each state followed each other. One that was never seen is taken to last."""
    counts = np.eye(len(FLAME_STATES))
    for sequence in np.split(states, np.cumsum(lengths)[:-1]):
        np.add.at(counts, (sequence[:-1], sequence[1:]), 1)
    counts[unseen] = np.eye(len(counts))[unseen]
    shares = counts / counts.sum(axis=1, keepdims=True)
    return np.asarray((1 - len(counts) * LEAST_TRANSITION) * shares + LEAST_TRANSITION)


def unseen_notices(unseen: list[int]) -> list[str]:
    """What the model's page says about the states that its training video did not show."""
    notices = {
        State.STABLE: "The training video has no stable seconds, so do not rely on this model.",
        State.SEMI_STABLE: (
            "This model has never seen this burner semi-stable. It says semi-stable when the flame "
            "is clearly dimmer, more lifted, shorter or more pulsing than in its training video."
        ),
        State.UNSTABLE: (
            "This model has never seen this burner go out. It learnt the flame-out from pictures "
            "of the steady flame, with the flame weakened or taken out."
        ),
    }
    return [notices[State(state)] for state in reversed(unseen)]
