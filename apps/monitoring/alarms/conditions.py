"""What each kind of alarm watches in a camera's seconds, and the words for its cause."""

import numpy as np
from numpy.typing import NDArray

from apps.monitoring.alarms.delays import NOT_COUNTED, Level
from apps.monitoring.history import coal_rates
from apps.monitoring.history.values import Transient, Values, has_view_fault
from apps.monitoring.models import HAZARDS, AlarmKind, Camera, Reading
from apps.plant.models import Burner
from ml.burner.camera.view_condition import ViewCondition
from ml.burner.states.causes import Cause
from ml.labels import State

DEADBAND = 5
"""The low-stability alarm clears this many points above the threshold that raised it."""
VIEW_ADVICE = {
    ViewCondition.DIRTY: "The view is dirty. Clean the lens.",
    ViewCondition.MOVED: "The camera has moved. Aim it again, or accept the new view.",
}


def states_for(kind: AlarmKind, camera: Camera, start_s: int, values: Values) -> NDArray[np.int8]:
    """Each second's state, in the terms of this kind's `AlarmRule`.

    A dirty or moved view can make a steady flame look weak, so the two early warnings do not count
    such seconds. The unstable-flame alarm counts them, because a flame-out must never be missed.
    """
    if kind == AlarmKind.MAINTENANCE:
        return values["view"]
    if kind == AlarmKind.SMOKE:
        return values["smoke"]
    if kind == AlarmKind.LOW_STABILITY and camera.burner:
        return _stability_levels(camera.burner, start_s, values)
    if kind == AlarmKind.SEMI_STABLE:
        doubtful = has_view_fault(values) & (values["state"] == State.SEMI_STABLE)
        return np.where(doubtful, NOT_COUNTED, values["state"])
    return values["state"]


def is_transient(kind: AlarmKind, value: np.void) -> bool:
    """Whether a second's fire or smoke had not yet persisted in one place."""
    return kind in HAZARDS and Transient.of(HAZARDS[kind]) in Transient(int(value["transient"]))


def _stability_levels(burner: Burner, start_s: int, values: Values) -> NDArray[np.int8]:
    if (threshold := burner.stability_threshold) is None:  # turning the alarm off also clears it
        return np.full(len(values), Level.NORMAL, np.int8)
    levels = np.full(len(values), NOT_COUNTED, np.int8)
    levels[values["stability"] >= min(threshold + DEADBAND, 100)] = Level.NORMAL
    for place in np.flatnonzero((values["stability"] < threshold) & ~has_view_fault(values)):
        if coal_rates.coal_is_flowing(burner, start_s + int(place)) is not False:
            levels[place] = Level.LOW
    return levels


def cause_of(kind: AlarmKind, camera: Camera, reading: Reading, value: np.void) -> str:
    """What is wrong in a second that raises this kind of alarm. It may be empty."""
    view = ViewCondition(value["view"])
    if kind == AlarmKind.CAMERA_LOST:
        return reading.problem
    if kind == AlarmKind.MAINTENANCE:
        return VIEW_ADVICE[view]
    if kind == AlarmKind.LOW_STABILITY and camera.burner:
        causes = Cause(int(value["causes"])).text
        return (
            f"The stability index was {value['stability']:.1f}, and the threshold is "
            f"{camera.burner.stability_threshold}.{f' The flame was {causes}.' if causes else ''}"
        )
    if kind == AlarmKind.UNSTABLE and view in VIEW_ADVICE:
        return f"The camera's view was {view.slug} at the time, so check the picture too."
    return ""
