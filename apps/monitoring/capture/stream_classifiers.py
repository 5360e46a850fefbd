"""A model applied to live frames: one kind for burners, and one for fire."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Protocol
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from apps.monitoring.history.values import (
    FireState,
    SmokeState,
    Transient,
    Values,
    from_predictions,
    no_signal,
)
from apps.registry.models import ModelKind, ModelVersion
from apps.registry.services import load_bundle
from ml.burner.camera.view_reference import ViewReference
from ml.burner.features.seconds import SECOND, reduce_to_seconds
from ml.burner.model import BurnerModel
from ml.burner.states.reasons import Reason
from ml.burner.watching import OnlineClassifier
from ml.fire.inference import decisions
from ml.fire.inference.decisions import Decision
from ml.fire.inference.freeze_detection import FreezeDetector
from ml.fire.inference.persistence import WHOLE_PICTURE, Tracker
from ml.fire.inference.three_way import Domain
from ml.fire.inference.zones import WatchedArea
from ml.fire.methods import FireModel, classify_frame, model_from_bundle
from ml.fire.siglip.flicker import RecentFrames
from ml.labels import Hazard, Label
from ml.readers.boxes import Edges
from ml.readers.frames import Frame

NO_SIGN_OF_FIRE = (decisions.Reason.SMOKE, decisions.Reason.AERIAL)
"""The reasons for a review that do not make a camera's state "possible fire"."""
MIN_P_POSSIBLE_FIRE = 0.2
"""A frame that is less likely than this to show fire can be worth a review, but not an alarm."""


@dataclass(frozen=True)
class Sample:
    """One second of a feed, reduced to what its model needs."""

    second: int
    preview: Image.Image
    content: NDArray[Any]
    frozen: bool = False


class StreamClassifier(Protocol):
    preprocessing: object
    """Classifiers with equal preprocessing can use each other's samples."""
    decision: Decision | None
    """A fire model's decision on the latest sample. None for a burner model."""

    def samples(self, frames: Iterator[Frame]) -> Iterator[Sample]:
        """Reduce frames to one sample a second. This must be fast enough to keep up."""

    def classify(self, samples: Sequence[Sample | None]) -> Values:
        """Run the model on consecutive seconds. None is a second with no picture."""


_models = WeakValueDictionary[str, BurnerModel | FireModel]()
"""Loaded models by bundle id. Cameras share a model for as long as any of them uses it."""


def classifier_for(version: ModelVersion) -> StreamClassifier:
    if (model := _models.get(version.bundle_id)) is None:
        load = BurnerModel.from_bundle if version.kind == ModelKind.BURNER else model_from_bundle
        model = _models[version.bundle_id] = load(load_bundle(version))
    return (
        BurnerStreamClassifier(model)
        if isinstance(model, BurnerModel)
        else FireStreamClassifier(model)
    )


class BurnerStreamClassifier:
    decision: Decision | None = None

    def __init__(self, model: BurnerModel) -> None:
        self._model, self._classifier = model, OnlineClassifier(model)
        self.preprocessing: object = model.recipe.view, model.preprocessing
        self.view = model.recipe.view

    def use_reference(self, reference: ViewReference | None) -> None:
        """Judge the view against this reference. With None, use the model's training view."""
        self._classifier.view_monitor.reference = reference or self._model.view_reference

    def current_view(self) -> ViewReference | None:
        return self._classifier.view_monitor.current_view()

    def samples(self, frames: Iterator[Frame]) -> Iterator[Sample]:
        if (first := next(frames, None)) is None:
            return
        latest = first

        def from_zero() -> Iterator[Frame]:
            nonlocal latest
            for frame in chain([first], frames):
                yield replace(frame, offset_s=frame.offset_s - first.second)
                latest = frame

        for record in reduce_to_seconds(
            from_zero(), self._model.recipe.view, self._model.preprocessing
        ):
            if record["frames"]:
                yield Sample(latest.second, latest.preview(), record)

    def classify(self, samples: Sequence[Sample | None]) -> Values:
        seconds = (each.content if each else np.zeros(1, SECOND) for each in samples)
        return from_predictions(np.concatenate(list(map(self._classifier.classify_next, seconds))))


class FireStreamClassifier:
    preprocessing: object = None
    decision: Decision | None = None

    def __init__(self, model: FireModel) -> None:
        self._model, self._recent = model, RecentFrames()
        self.area = WatchedArea()
        self.places: dict[Hazard, Edges] = {}
        """The box in which each hazard persists, in the latest picture that was classified."""
        self._trackers = {hazard: Tracker(hazard) for hazard in Hazard}
        self._last_unfrozen = FireState.NON_FIRE, SmokeState.NO_SMOKE

    def samples(self, frames: Iterator[Frame]) -> Iterator[Sample]:
        freeze_detector, latest, key_frame = FreezeDetector(), None, None
        for frame in frames:
            if frame.picture.key_frame:
                key_frame = frame.picture
            if frame.second != latest:
                picture = frame.rgb()
                frozen = freeze_detector.frozen(picture, key_frame=key_frame)
                yield Sample(frame.second, frame.preview(), picture, frozen)
                latest, key_frame = frame.second, None

    def classify(self, samples: Sequence[Sample | None]) -> Values:
        """Classify only the newest picture, and give the other seconds the same state."""
        values, seen = no_signal(len(samples)), [n for n, each in enumerate(samples) if each]
        if not seen or (newest := samples[seen[-1]]) is None:
            return values
        area = self.area
        found = classify_frame(
            self._model, Image.fromarray(area.apply(newest.content)), self._recent
        )
        decision = area.in_whole_picture(found)
        hidden = {box.label for box in found.boxes} - {box.label for box in decision.boxes}
        self.decision = _for_review(decision) if any(map(decision.says, hidden)) else decision
        fire, smoke = _fire_state(decision, hidden), _smoke_state(decision, hidden)
        # Freeze detection ignores a change as small as an on-screen clock, so it can miss a small
        # flame. A state that has become more serious is therefore still reported.
        if not newest.frozen:
            self._last_unfrozen = fire, max(smoke, SmokeState.NO_SMOKE)
        elif fire <= self._last_unfrozen[0] and smoke <= self._last_unfrozen[1]:
            values["reason"][seen] = Reason.FROZEN
            return values
        values["state"][seen], values["probabilities"][seen, 0] = fire, decision.p_fire
        if decision.p_smoke is not None:
            values["smoke"][seen], values["p_smoke"][seen] = smoke, decision.p_smoke
        values["transient"][seen] = self._track(
            decision,
            {Hazard.FIRE: fire is not FireState.NON_FIRE, Hazard.SMOKE: smoke is SmokeState.SMOKE},
        )
        values["reason"][seen] = Reason.UNSURE
        if not (decision.needs_review or hidden):
            values["reason"][seen[-1]] = Reason.NONE
        return values

    def _track(self, decision: Decision, detected: Mapping[Hazard, bool]) -> Transient:
        """Update `places`, and return the hazards that are detected but do not persist yet."""
        self.places, transient = {}, Transient(0)
        for hazard, tracker in self._trackers.items():
            track = tracker.look(detected=detected[hazard], boxes=decision.boxes)
            if track and track.edges != WHOLE_PICTURE and track.edges.has_area:
                self.places[hazard] = track.edges
            if detected[hazard] and not track:
                transient |= Transient.of(hazard)
        return transient


def _for_review(decision: Decision) -> Decision:
    """The model never saw the hidden parts, so what it placed there may be real and elsewhere."""
    reason = decision.reason or decisions.Reason.UNSURE
    return replace(decision, domain=Domain.BOUNDARY, reason=reason, needs_review=True)


def _fire_state(decision: Decision, hidden: Collection[Hazard]) -> FireState:
    """`hidden` holds the hazards whose boxes all lie where the camera does not watch."""
    if Hazard.FIRE in hidden:
        return FireState.NON_FIRE
    suspected = decision.reason not in NO_SIGN_OF_FIRE and decision.p_fire > MIN_P_POSSIBLE_FIRE
    if decision.needs_review and suspected:
        return FireState.POSSIBLE_FIRE
    return FireState.FIRE if decision.label is Label.FIRE else FireState.NON_FIRE


def _smoke_state(decision: Decision, hidden: Collection[Hazard]) -> SmokeState:
    if decision.smoke is None:
        return SmokeState.UNKNOWN
    return SmokeState(decision.smoke and Hazard.SMOKE not in hidden)
