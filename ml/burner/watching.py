"""Burner-state inference, second by second. Files and live streams share the same code."""

from collections import deque
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ml.burner.array_types import Floats
from ml.burner.features.projection import Features
from ml.burner.features.seconds import (
    Seconds,
    average,
    readings_of,
    release_pages,
    thumbnails,
)
from ml.burner.features.sparse_seconds import SparseSeconds
from ml.burner.model import BurnerModel
from ml.burner.states.decoding import CausalDecoder, Decoding, transitions_over, viterbi
from ml.burner.states.episodes import episodes
from ml.burner.states.predictions import MISSING, PREDICTION, Predictions
from ml.burner.states.reasons import Reason
from ml.labels import State
from ml.progress import Progress, Report, silent

WINDOWS_PER_CHUNK = 32
Decoded = tuple[NDArray[np.intp], Floats]
"""For each window, the chosen hidden state, and the probability of every hidden state."""


class OnlineClassifier:
    """Classifies the seconds of one camera or recording in order, keeping the HMM's state."""

    def __init__(self, model: BurnerModel, *, window_s: int | None = None) -> None:
        self._model = model
        self.window_s = window_s or model.recipe.window_s
        steps = self.window_s / model.recipe.window_s
        self._transitions = transitions_over(model.states.fit.transitions, steps)
        best_path = model.live_decoding is Decoding.BEST_PATH
        self._decoder = CausalDecoder(self._transitions, best_path=best_path)
        self._recent: deque[Seconds] = deque(maxlen=self.window_s)
        self._seconds_seen = 0
        self.emission_type = np.dtype(
            [
                ("signal", "?"),
                ("out_of_distribution", "?"),
                ("log_likelihoods", "f8", (len(self._transitions),)),
            ]
        )

    def classify_next(self, second: Seconds) -> Predictions:
        """Decide the next second of a live feed, as `classify` would the same second of a file."""
        self._recent.append(second)
        if self._seconds_seen % self.window_s == 0:
            emission = self.emissions(average(np.concatenate(self._recent)), {})
            self._latest = emission, *self.decode_live(emission)
        self._seconds_seen += 1
        return self.predictions(second, *self._latest)

    def emissions(self, windows: Seconds, features: Features) -> NDArray[np.void]:
        """A record per window: `signal`, `out_of_distribution` and `log_likelihoods`.

        The last has one value per hidden state. No field depends on any other window.
        """
        model = self._model
        emissions = np.zeros(len(windows), self.emission_type)
        emissions["signal"] = (windows["frames"] > 0) & ~model.signal_thresholds.frozen(windows)
        emissions["out_of_distribution"] = model.ood_detector.is_out_of_distribution(
            thumbnails(windows, model.ood_detector.side)
        )
        emissions["log_likelihoods"] = model.log_likelihoods(windows, features)
        return emissions

    def decode_live(self, emissions: NDArray[np.void]) -> Decoded:
        """Decode causally, continuing from the decoder's state after earlier calls."""
        beliefs = self._beliefs(emissions)
        return beliefs.argmax(axis=1), beliefs

    def _beliefs(self, emissions: NDArray[np.void]) -> Floats:
        """(windows, hidden states): causal posteriors. A loss of signal resets the decoder."""
        beliefs = np.zeros_like(emissions["log_likelihoods"])
        for number, emission in enumerate(emissions):
            if emission["signal"]:
                beliefs[number] = np.exp(self._decoder.step(emission["log_likelihoods"]))
            else:
                self._decoder.reset()
        return beliefs

    def decode_in_hindsight(self, emissions: NDArray[np.void]) -> Decoded:
        """Decode each run of windows that have signal with Viterbi, which uses later ones too."""
        hidden, beliefs = (
            np.zeros(len(emissions), np.intp),
            np.zeros_like(emissions["log_likelihoods"]),
        )
        for signal, start, end in episodes(emissions["signal"]):
            if signal:
                log_likelihoods = emissions["log_likelihoods"][start:end]
                hidden[start:end], beliefs[start:end] = viterbi(self._transitions, log_likelihoods)
        return hidden, beliefs

    def predictions(
        self,
        seconds: Seconds,
        emissions: NDArray[np.void],
        hidden: NDArray[np.intp],
        beliefs: Floats,
    ) -> Predictions:
        """Each argument has a row for each second: its own record, or that of its window."""
        names = np.array(self._model.states.names)
        predictions = np.zeros(len(seconds), PREDICTION)
        predictions["stability"], predictions["view"] = MISSING["stability"], MISSING["view"]
        for trace in ("flicker", "frequency_hz"):
            predictions[trace] = seconds[trace]
        predictions["state"] = names[hidden]
        predictions["probabilities"][:, names] = beliefs
        unsure = beliefs.max(axis=1) < self._model.min_confidence
        predictions["reason"][unsure] = Reason.UNSURE
        predictions["reason"][emissions["out_of_distribution"]] = Reason.UNFAMILIAR
        # A model that never saw a flame-out, or saw it in other light, must still report one.
        thresholds = self._model.signal_thresholds
        lost = thresholds.flameless(seconds) & (predictions["state"] != State.UNSTABLE)
        _override(predictions, lost, State.UNSTABLE, Reason.DARK)
        _override(predictions, ~emissions["signal"], State.NO_SIGNAL, Reason.MISSING)
        _override(predictions, thresholds.frozen(seconds), State.NO_SIGNAL, Reason.FROZEN)
        _override(predictions, seconds["frames"] == 0, State.NO_SIGNAL, Reason.MISSING)
        return predictions


def _override(
    predictions: Predictions, where: NDArray[np.bool_], state: State, reason: Reason
) -> None:
    predictions["state"][where], predictions["reason"][where] = state, reason
    predictions["probabilities"][where] = np.nan if state is State.NO_SIGNAL else np.eye(3)[state]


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
    emissions = [np.zeros(len(numbers), each.emission_type) for each in classifiers]
    for start in range(0, len(filled), WINDOWS_PER_CHUNK):
        chunk = filled[start : start + WINDOWS_PER_CHUNK]
        windows = seconds.windows(window_s, chunk)
        features: Features = {}
        for classifier, own in zip(classifiers, emissions, strict=True):
            own[np.searchsorted(numbers, chunk)] = classifier.emissions(windows, features)
        release_pages(seconds.records)
        progress(Progress("Classifying each second", (start + WINDOWS_PER_CHUNK) / len(filled)))
    decode = OnlineClassifier.decode_in_hindsight if hindsight else OnlineClassifier.decode_live
    readings = readings_of(seconds.records)
    rows = np.searchsorted(numbers, seconds.offsets_s // window_s)
    results = []
    for classifier, own in zip(classifiers, emissions, strict=True):
        hidden, beliefs = decode(classifier, own)
        results.append(predictions := np.full(len(seconds), MISSING))
        predictions[seconds.offsets_s] = classifier.predictions(
            readings, own[rows], hidden[rows], beliefs[rows]
        )
    return results
