"""The record that is stored for each second of a camera or a burner."""

from enum import IntEnum, IntFlag

import numpy as np
from numpy.typing import NDArray

from ml.burner.camera.view_condition import ViewCondition
from ml.burner.states.predictions import Predictions
from ml.burner.states.reasons import Reason
from ml.labels import Hazard, State

VALUE = np.dtype(
    [
        ("serial", "<u8"),  # its place in the order of writing; 0 where nothing was written
        ("version", "<u4"),  # the model version's id; 0 for none
        ("origin", "i1"),
        ("state", "i1"),  # a State, or a FireState
        ("reason", "i1"),
        ("probabilities", "<f2", 3),  # of the three flame states, or of fire in the first
        ("flicker", "<f2"),
        ("frequency_hz", "<f2"),
        ("stability", "<f2"),  # from 0 to 100, to one decimal place; NaN if it is not known
        ("causes", "u1"),  # a Cause
        ("view", "i1"),  # a ViewCondition
        ("p_smoke", "<f2"),
        ("smoke", "i1"),  # a SmokeState
        ("transient", "u1"),  # a Transient
    ]
)
"""New fields go at the end, so that `unpack` can still read what earlier releases stored."""
Values = NDArray[np.void]
"""Consecutive seconds, of type VALUE."""
NO_SIGNAL = int(State.NO_SIGNAL)


class FireState(IntEnum):
    NON_FIRE = 0
    POSSIBLE_FIRE = 1
    """The model is unsure of the frame, so a person should look at it."""
    FIRE = 2
    NO_SIGNAL = NO_SIGNAL

    @property
    def slug(self) -> str:
        return self.name.lower()

    @property
    def label(self) -> str:
        return ("No fire", "Possible fire", "Fire", "No signal")[self]


class SmokeState(IntEnum):
    UNKNOWN = -1
    """There is no signal, or the model knows nothing of smoke."""
    NO_SMOKE = 0
    SMOKE = 1


class Transient(IntFlag):
    """The hazards that were detected in a second, but had not yet persisted in one place."""

    FIRE = 1
    SMOKE = 2

    @classmethod
    def of(cls, hazard: Hazard) -> "Transient":
        return cls[hazard.name]


class Origin(IntEnum):
    NONE = 0
    """Neither a camera nor an upload gave this second."""
    LIVE = 1
    REPLAY = 2
    UPLOAD = 3


def no_signal(seconds: int, reason: Reason = Reason.MISSING) -> Values:
    values = np.zeros(seconds, VALUE)
    values["state"], values["reason"], values["view"] = NO_SIGNAL, reason, ViewCondition.UNKNOWN
    values["smoke"] = SmokeState.UNKNOWN
    for name in ("probabilities", "flicker", "frequency_hz", "stability", "p_smoke"):
        values[name] = np.nan
    return values


_BLANK = np.frombuffer(no_signal(1).tobytes(), np.uint8)


def unpack(stored: bytes | memoryview, seconds: int) -> Values:
    """Stored records, read-only. The fields that an earlier release did not store are unknown."""
    if len(stored) == seconds * VALUE.itemsize:
        return np.frombuffer(stored, VALUE)
    shorter = np.frombuffer(stored, np.uint8).reshape(seconds, -1)
    whole = np.tile(_BLANK, (seconds, 1))
    whole[:, : shorter.shape[1]] = shorter
    return np.frombuffer(whole.data.toreadonly(), VALUE)


def from_predictions(predictions: Predictions) -> Values:
    values = no_signal(len(predictions))
    values["reason"], seen = predictions["reason"], predictions["state"] != NO_SIGNAL
    for name in ("state", "probabilities", "flicker", "frequency_hz", "causes", "view"):
        values[name][seen] = predictions[name][seen]
    values["stability"][seen] = predictions["stability"][seen].round(1)
    return values


def has_view_fault(values: Values) -> NDArray[np.bool_]:
    return np.isin(values["view"], (ViewCondition.DIRTY, ViewCondition.MOVED))
