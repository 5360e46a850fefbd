"""Fitting an HMM by Baum-Welch, with a variance floor, restarts and optional labels."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from hmmlearn.base import BaseHMM, ConvergenceMonitor
from numpy.typing import NDArray
from scipy.special import softmax

from ml.burner.array_types import Floats
from ml.burner.states.gaussians import Gaussians, GaussianSettings
from ml.burner.states.parameters import FittedHmm
from ml.errors import InputError

MAX_ITERATIONS = 100
TOLERANCE = 1e-4
"""Fitting has converged when the log likelihood per observation changes by less than this."""
MIN_SELF_TRANSITION = 0.8
"""A state with a lower self-transition probability models turbulence, not the burner's state."""


def fit_hmm(
    x: Floats,
    lengths: Sequence[int],
    *,
    initial_states: Iterable[NDArray[np.integer]],
    settings: GaussianSettings,
    rng: np.random.Generator,
    label_log_probs: Floats | None = None,
) -> FittedHmm:
    """Run Baum-Welch from each initialisation, and keep the best fit.

    The best has the highest likelihood, among the fits whose states all persist if there are any.
    `x` (n, features) holds the sequences end to end. Each of `initial_states` (n,) assigns every
    observation a state, or -1 for none. `label_log_probs` (n, states) is the log probability of
    each observation's label, given each state.
    """
    fits = [
        _BaumWelch(x, initial, settings, rng, label_log_probs).run(lengths)
        for initial in initial_states
    ]
    finite = [fit for fit in fits if np.isfinite(fit.log_likelihood)]
    if not finite:
        raise InputError("The state model could not be fitted. Try more video, or another seed.")
    return max(
        finite,
        key=lambda fit: (
            fit.transitions.diagonal().min() > MIN_SELF_TRANSITION,
            fit.log_likelihood,
        ),
    )


class _BaumWelch(BaseHMM):  # type: ignore[misc]
    """hmmlearn's EM loop with `Gaussians` as emissions. Its "samples" are row indices of `x`."""

    def __init__(
        self,
        x: Floats,
        initial: NDArray[np.integer],
        settings: GaussianSettings,
        rng: np.random.Generator,
        label_log_probs: Floats | None,
    ) -> None:
        states = int(initial.max()) + 1
        # The start probabilities stay uniform: new video may begin in any state. The prior adds
        # one count to each transition, so that those unseen in training remain possible.
        super().__init__(
            states, transmat_prior=2, n_iter=MAX_ITERATIONS, params="t", init_params=""
        )
        self.startprob_ = np.full(states, 1 / states)
        self.transmat_ = 0.97 * np.eye(states) + 0.03 / states
        self.monitor_ = _Monitor(TOLERANCE * len(x), MAX_ITERATIONS, verbose=False)
        self._x, self._settings = x, settings
        self._label_log_probs = (
            np.zeros((len(x), states)) if label_log_probs is None else label_log_probs
        )
        self._responsibilities = np.zeros((len(x), states, settings.mixtures))
        known = np.flatnonzero(initial >= 0)
        self._responsibilities[
            known, initial[known], rng.integers(settings.mixtures, size=len(known))
        ] = 1
        self._estimate_emissions()

    def run(self, lengths: Sequence[int]) -> FittedHmm:
        self.fit(np.arange(len(self._x))[:, None], lengths)
        monitor = self.monitor_
        return FittedHmm(
            self._emissions, self.transmat_, monitor.history[-1], monitor.within_tolerance
        )

    def _estimate_emissions(self) -> None:
        self._emissions = Gaussians.estimate(self._x, self._responsibilities, self._settings)
        self._components = self._emissions.component_log_densities(self._x)

    def _get_n_fit_scalars_per_param(self) -> None:
        return None

    def _compute_log_likelihood(self, rows: NDArray[np.intp]) -> Floats:
        densities = np.logaddexp.reduce(self._components[rows[:, 0]], axis=2)
        return np.asarray(densities + self._label_log_probs[rows[:, 0]])

    def _accumulate_sufficient_statistics(
        self,
        stats: Any,
        rows: NDArray[np.intp],
        lattice: Floats,
        posteriors: Floats,
        *passes: Floats,
    ) -> None:
        super()._accumulate_sufficient_statistics(stats, rows, lattice, posteriors, *passes)
        within_state = softmax(self._components[rows[:, 0]], axis=2)
        self._responsibilities[rows[:, 0]] = posteriors[..., None] * within_state

    def _do_mstep(self, stats: Any) -> None:
        super()._do_mstep(stats)
        self._estimate_emissions()


class _Monitor(ConvergenceMonitor):  # type: ignore[misc]
    """A convergence monitor that lets the likelihood fall, which the variance floor can cause.

    Unlike hmmlearn's own, it does not report convergence when the iterations merely run out.
    """

    def report(self, log_prob: float) -> None:
        self.history.append(log_prob)
        self.iter += 1

    @property
    def within_tolerance(self) -> bool:
        return len(self.history) > 1 and bool(abs(self.history[-1] - self.history[-2]) < self.tol)

    @property
    def converged(self) -> bool:
        return self.within_tolerance or not np.isfinite(self.history[-1])
