"""Burner-state inference, second by second. Files and live streams share the same code."""

from collections import deque
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ml.burner.array_types import Floats
from ml.burner.camera.view_condition import ViewCondition
from ml.burner.camera.view_monitor import ViewMonitor
from ml.burner.emissions import Emissions, emissions_of, without_signal
from ml.burner.features.projection import Features
from ml.burner.features.seconds import CHUNK_SECONDS, Seconds, average, release_pages
from ml.burner.features.sparse_seconds import SparseSeconds
from ml.burner.model import BurnerModel
from ml.burner.recipe import BurnerMethod
from ml.burner.robust.network_states import NetworkStates
from ml.burner.robust.stability import StabilityIndex
from ml.burner.states.causes import Cause
from ml.burner.states.decoding import CausalDecoder, Decoding, transitions_over, viterbi
from ml.burner.states.episodes import episodes
from ml.burner.states.predictions import MISSING, Predictions
from ml.burner.states.reasons import Reason
from ml.labels import State
from ml.progress import Progress, Report, silent

WINDOWS_PER_CHUNK = 32


class OnlineClassifier:
    """Classifies the seconds of one camera or recording in order, keeping the HMM's state."""

    def __init__(self, model: BurnerModel, *, window_s: int | None = None) -> None:
        self._model, states = model, model.states
        self.window_s = window_s or model.recipe.window_s
        steps = self.window_s / model.recipe.window_s
        self._transitions = transitions_over(states.transitions, steps)
        best_path = model.live_decoding is Decoding.BEST_PATH
        self._decoder = CausalDecoder(self._transitions, best_path=best_path)
        self._index = (
            StabilityIndex(states.stability_scale, self.window_s)
            if isinstance(states, NetworkStates)
            else None
        )
        self.view_monitor = ViewMonitor(model.view_reference)
        self._recent: deque[Seconds] = deque(maxlen=self.window_s)
        self._seconds_seen = 0

    def classify_next(self, second: Seconds) -> Predictions:
        """Decide the next second of a live feed, as `classify` would the same second of a file."""
        self._recent.append(second)
        if self._seconds_seen % self.window_s == 0:
            emission = emissions_of(self._model, average(np.concatenate(self._recent)), {})
            self._latest = emission, self.decode(emission)
        self._seconds_seen += 1
        return self.for_seconds(second, *self._latest)

    def decode(self, emissions: Emissions, *, hindsight: bool = False) -> Predictions:
        """A prediction for each window. Without hindsight, it continues from earlier calls."""
        hidden, beliefs = (self._viterbi if hindsight else self._filter)(emissions)
        names, windows = np.array(self._model.states.names), np.full(len(emissions), MISSING)
        windows["state"], windows["probabilities"] = names[hidden], 0
        windows["probabilities"][:, names] = beliefs
        unsure = beliefs.max(axis=1) < self._model.min_confidence
        windows["reason"] = np.where(unsure, Reason.UNSURE, Reason.NONE)
        windows["reason"][emissions["out_of_distribution"]] = Reason.UNFAMILIAR
        if index := self._index:
            for emission, window in zip(emissions, windows, strict=True):
                if emission["signal"]:
                    reading = emission["departures"], emission["p_out"]
                    window["stability"], window["causes"] = index.step(*reading)
                else:
                    index.reset()
        return windows

    def _filter(self, emissions: Emissions) -> tuple[NDArray[np.intp], Floats]:
        """Each window's hidden state and causal posteriors. A loss of signal resets the decoder."""
        beliefs = np.zeros_like(emissions["log_likelihoods"])
        for number, emission in enumerate(emissions):
            if emission["signal"]:
                beliefs[number] = np.exp(self._decoder.step(emission["log_likelihoods"]))
            else:
                self._decoder.reset()
        return beliefs.argmax(axis=1), beliefs

    def _viterbi(self, emissions: Emissions) -> tuple[NDArray[np.intp], Floats]:
        """The same from each whole run of windows that have signal, later ones included."""
        hidden = np.zeros(len(emissions), np.intp)
        beliefs = np.zeros_like(emissions["log_likelihoods"])
        for signal, start, end in episodes(emissions["signal"]):
            if signal:
                log_likelihoods = emissions["log_likelihoods"][start:end]
                hidden[start:end], beliefs[start:end] = viterbi(self._transitions, log_likelihoods)
        return hidden, beliefs

    def for_seconds(
        self, seconds: Seconds, emissions: Emissions, windows: Predictions
    ) -> Predictions:
        """The next seconds' predictions. The other arguments have the row of each one's window."""
        predictions, thresholds = windows.copy(), self._model.signal_thresholds
        for trace in ("flicker", "frequency_hz"):
            predictions[trace] = seconds[trace]
        # A model that never saw a flame-out, or saw it in other light, must still report one. The
        # brightness limit would misjudge a darker view, so the robust method goes by stillness.
        robust = self._model.recipe.method is BurnerMethod.ROBUST
        flameless = thresholds.still(seconds) if robust else thresholds.flameless(seconds)
        lost = flameless & (predictions["state"] != State.UNSTABLE)
        predictions["state"][lost], predictions["reason"][lost] = State.UNSTABLE, Reason.DARK
        predictions["probabilities"][lost] = np.eye(3)[State.UNSTABLE]
        if robust:
            predictions["stability"][flameless], predictions["causes"][flameless] = 0, Cause.OUT
        _mark_no_signal(predictions, ~emissions["signal"], Reason.MISSING)
        frozen = thresholds.frozen(seconds, emissions["frozen_from"])
        _mark_no_signal(predictions, frozen, Reason.FROZEN)
        _mark_no_signal(predictions, seconds["frames"] == 0, Reason.MISSING)

        for second, prediction in zip(seconds, predictions, strict=True):
            if prediction["state"] == State.NO_SIGNAL:
                self.view_monitor.lose_signal()
            else:
                prediction["view"] = self.view_monitor.update(second)
        if robust:
            faulty = np.isin(predictions["view"], (ViewCondition.DIRTY, ViewCondition.MOVED))
            predictions["reason"][faulty] = Reason.UNFAMILIAR
        return predictions


def _mark_no_signal(predictions: Predictions, where: NDArray[np.bool_], reason: Reason) -> None:
    predictions["reason"][where] = reason
    for name in ("state", "probabilities", "stability", "causes"):
        predictions[name][where] = MISSING[name]


def classify(
    model: BurnerModel,
    seconds: Seconds | SparseSeconds,
    *,
    hindsight: bool = False,
    window_s: int | None = None,
    progress: Report = silent,
) -> Predictions:
    """A prediction for each second of one recording."""
    return classify_with_each(
        [model], seconds, hindsight=hindsight, window_s=window_s, progress=progress
    )[0]


def classify_with_each(
    models: Sequence[BurnerModel],
    seconds: Seconds | SparseSeconds,
    *,
    hindsight: bool = False,
    window_s: int | None = None,
    progress: Report = silent,
) -> list[Predictions]:
    """Each model's predictions. The models must share their auto-encoder and their window."""
    classifiers = [OnlineClassifier(model, window_s=window_s) for model in models]
    window_s, seconds = classifiers[0].window_s, SparseSeconds.of(seconds)
    filled = seconds.window_numbers(window_s)
    # The first window of each gap is kept, with no signal, so that the decoder starts afresh.
    numbers = np.unique(np.concatenate([filled, filled + 1, seconds.offsets_s // window_s]))
    emissions = [without_signal(model, len(numbers)) for model in models]
    for start in range(0, len(filled), WINDOWS_PER_CHUNK):
        chunk = filled[start : start + WINDOWS_PER_CHUNK]
        windows = seconds.windows(window_s, chunk)
        features: Features = {}
        for model, own in zip(models, emissions, strict=True):
            own[np.searchsorted(numbers, chunk)] = emissions_of(model, windows, features)
        release_pages(seconds.records)
        progress(Progress("Classifying each second", (start + WINDOWS_PER_CHUNK) / len(filled)))
    rows = np.searchsorted(numbers, seconds.offsets_s // window_s)
    results = []
    for classifier, own in zip(classifiers, emissions, strict=True):
        decoded = classifier.decode(own, hindsight=hindsight)
        results.append(predictions := np.full(len(seconds), MISSING))
        for start in range(0, len(rows), CHUNK_SECONDS):
            part = slice(start, start + CHUNK_SECONDS)
            predictions[seconds.offsets_s[part]] = classifier.for_seconds(
                seconds.records[part], own[rows[part]], decoded[rows[part]]
            )
            release_pages(seconds.records)
    return results
