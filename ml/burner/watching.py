"""Classifying seconds as they come. A file is watched exactly as a live stream would be."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ml.burner import familiarity
from ml.burner.arrays import Floats
from ml.burner.decoding import CausalDecoder, Decoding, in_hindsight, over_steps
from ml.burner.episodes import episodes
from ml.burner.features import Measured
from ml.burner.model import BurnerModel
from ml.burner.seconds import Seconds, average, in_windows, let_go, readings_of, thumbnails
from ml.burner.states import Reason, State
from ml.burner.verdicts import VERDICT, Verdicts
from ml.progress import Progress, Report, silent

SURE = 0.7
WINDOWS_AT_ONCE = 32


class Watcher:
    """Follows one camera, or one recording."""

    def __init__(self, model: BurnerModel, *, window_s: int | None = None) -> None:
        self._model = model
        self.window_s = window_s or model.recipe.window_s
        steps = self.window_s / model.recipe.window_s
        self._transitions = over_steps(model.states.fit.transitions, steps)
        best_path = model.live_decoding is Decoding.BEST_PATH
        self._decoder = CausalDecoder(self._transitions, best_path=best_path)
        self._recent: deque[Seconds] = deque(maxlen=self.window_s)
        self._followed = 0
        self._sightings = np.dtype(
            [
                ("signal", "?"),
                ("unfamiliar", "?"),
                ("evidence", "f8", (len(self._transitions),)),
            ]
        )

    def follow(self, second: Seconds) -> Verdicts:
        """Decide the next second of a live feed, as `classify` would the same second of a file."""
        self._recent.append(second)
        if self._followed % self.window_s == 0:
            sighting = self.sight(average(np.concatenate(self._recent)), {})
            self._latest = sighting, self._beliefs(sighting)
        self._followed += 1
        sighting, beliefs = self._latest
        return self._verdicts(second, sighting, beliefs.argmax(axis=1), beliefs)

    def sight(self, windows: Seconds, measured: Measured) -> NDArray[np.void]:
        """What each window shows, taken alone."""
        model = self._model
        sightings = np.zeros(len(windows), self._sightings)
        sightings["signal"] = (windows["frames"] > 0) & ~model.levels.frozen(windows)
        sightings["unfamiliar"] = model.familiarity.unfamiliar(
            thumbnails(windows, familiarity.SIDE)
        )
        sightings["evidence"] = model.evidence(windows, measured)
        return sightings

    def decide_live(self, seconds: Seconds, sightings: NDArray[np.void]) -> Verdicts:
        """Decide these seconds from what has been seen up to each, earlier calls included."""
        beliefs = self._beliefs(sightings)
        return self._verdicts(seconds, sightings, beliefs.argmax(axis=1), beliefs)

    def _beliefs(self, sightings: NDArray[np.void]) -> Floats:
        beliefs = np.zeros_like(sightings["evidence"])
        for number, sighting in enumerate(sightings):
            if sighting["signal"]:
                beliefs[number] = np.exp(self._decoder.step(sighting["evidence"]))
            else:
                self._decoder.reset()
        return beliefs

    def decide_in_hindsight(self, seconds: Seconds, sightings: NDArray[np.void]) -> Verdicts:
        hidden, beliefs = np.zeros(len(sightings), np.intp), np.zeros_like(sightings["evidence"])
        for signal, start, end in episodes(sightings["signal"]):
            if signal:
                evidence = sightings["evidence"][start:end]
                hidden[start:end], beliefs[start:end] = in_hindsight(self._transitions, evidence)
        return self._verdicts(seconds, sightings, hidden, beliefs)

    def _verdicts(
        self,
        seconds: Seconds,
        sightings: NDArray[np.void],
        hidden: NDArray[np.intp],
        beliefs: Floats,
    ) -> Verdicts:
        window = np.arange(len(seconds)) // self.window_s
        names, sightings = np.array(self._model.states.names), sightings[window]
        verdicts = np.zeros(len(seconds), VERDICT)
        for trace in ("flicker", "frequency_hz"):
            verdicts[trace] = seconds[trace]
        verdicts["state"] = names[hidden[window]]
        verdicts["probabilities"][:, names] = beliefs[window]
        verdicts["reason"][beliefs[window].max(axis=1) < SURE] = Reason.UNSURE
        verdicts["reason"][sightings["unfamiliar"]] = Reason.UNFAMILIAR
        # A model that never saw a flame-out, or saw it in other light, must still report one.
        levels = self._model.levels
        lost = levels.flameless(seconds) & (verdicts["state"] != State.UNSTABLE)
        _overrule(verdicts, lost, State.UNSTABLE, Reason.DARK)
        _overrule(verdicts, ~sightings["signal"], State.NO_SIGNAL, Reason.MISSING)
        _overrule(verdicts, levels.frozen(seconds), State.NO_SIGNAL, Reason.FROZEN)
        _overrule(verdicts, seconds["frames"] == 0, State.NO_SIGNAL, Reason.MISSING)
        return verdicts


def _overrule(verdicts: Verdicts, where: NDArray[np.bool_], state: State, reason: Reason) -> None:
    verdicts["state"][where], verdicts["reason"][where] = state, reason
    verdicts["probabilities"][where] = np.nan if state is State.NO_SIGNAL else np.eye(3)[state]


def classify(
    model: BurnerModel,
    seconds: Seconds,
    *,
    hindsight: bool = False,
    window_s: int | None = None,
    progress: Report = silent,
) -> Verdicts:
    """A verdict for each second of one recording."""
    return classify_with_each(
        [model], seconds, hindsight=hindsight, window_s=window_s, progress=progress
    )[0]


def classify_with_each(
    models: Sequence[BurnerModel],
    seconds: Seconds,
    *,
    hindsight: bool = False,
    window_s: int | None = None,
    progress: Report = silent,
) -> list[Verdicts]:
    """Each model's verdicts. They must share their auto-encoder and window, as in a comparison."""
    watchers = [Watcher(model, window_s=window_s) for model in models]
    window_s = watchers[0].window_s
    count = math.ceil(len(seconds) / window_s)
    chunks = []
    for start in range(0, count, WINDOWS_AT_ONCE):
        windows = in_windows(seconds, window_s, slice(start, start + WINDOWS_AT_ONCE))
        measured: Measured = {}
        chunks.append([watcher.sight(windows, measured) for watcher in watchers])
        let_go(seconds)
        progress(Progress("Classifying each second", (start + WINDOWS_AT_ONCE) / count))
    decide = Watcher.decide_in_hindsight if hindsight else Watcher.decide_live
    readings = readings_of(seconds)
    return [
        decide(watcher, readings, np.concatenate(sightings))
        for watcher, sightings in zip(watchers, zip(*chunks, strict=True), strict=True)
    ]
