"""HMM decoding: from emission log likelihoods to the probability of each hidden state."""

from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from ml.burner.array_types import Floats


class Decoding(StrEnum):
    FILTER = "filter"
    """The forward filter: each second's state, given the observations up to that second."""
    BEST_PATH = "best_path"
    """The paper's Equation 17: the end of the likeliest path so far."""
    HINDSIGHT = "hindsight"
    """Viterbi over the whole sequence, which also uses later seconds."""

    @property
    def label(self) -> str:
        return {
            Decoding.FILTER: "live (forward filter)",
            Decoding.BEST_PATH: "live (Equation 17 of the paper)",
            Decoding.HINDSIGHT: "in hindsight (Viterbi, which uses later seconds)",
        }[self]


class CausalDecoder:
    """The forward filter, or with `best_path` Viterbi without backtracking, one step at a time."""

    def __init__(self, transitions: Floats, *, best_path: bool = False) -> None:
        self._log_transitions = np.log(transitions)
        self._combine = np.maximum.reduce if best_path else np.logaddexp.reduce
        self._belief: Floats | None = None

    def reset(self) -> None:
        """Begin a new sequence, as after a gap."""
        self._belief = None

    def step(self, log_likelihoods: Floats) -> Floats:
        """Take one observation's log likelihoods (states,), and return the log posterior."""
        belief = log_likelihoods
        if self._belief is not None:
            belief = belief + self._combine(self._belief[:, None] + self._log_transitions, axis=0)
        self._belief = np.asarray(belief - np.logaddexp.reduce(belief))
        return self._belief


def viterbi(transitions: Floats, log_likelihoods: Floats) -> tuple[NDArray[np.intp], Floats]:
    """From one sequence (n, states): the Viterbi path (n,), and forward-backward posteriors."""
    log_transitions = np.log(transitions)
    best, forward = (
        np.array(list(map(CausalDecoder(transitions, best_path=best_path).step, log_likelihoods)))
        for best_path in (True, False)
    )
    path = best.argmax(axis=1)
    backward = np.zeros_like(forward)
    for t in reversed(range(len(path) - 1)):
        path[t] = (best[t] + log_transitions[:, path[t + 1]]).argmax()
        onward = np.logaddexp.reduce(
            log_transitions + log_likelihoods[t + 1] + backward[t + 1], axis=1
        )
        backward[t] = onward - onward.max()
    joint = forward + backward
    return path, np.exp(joint - np.logaddexp.reduce(joint, axis=1, keepdims=True))


def transitions_over(transitions: Floats, steps: float) -> Floats:
    """The transition matrix for observations `steps` times as far apart; it may be a fraction."""
    if steps == 1:
        return transitions
    whole, part = divmod(steps, 1)
    partial = (1 - part) * np.eye(len(transitions)) + part * transitions
    return np.asarray(np.linalg.matrix_power(transitions, int(whole)) @ partial)
