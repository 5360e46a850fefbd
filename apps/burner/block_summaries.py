"""A block's two small arrays, `lanes` and `minutes`, from which long timelines are drawn."""

import math

import numpy as np
from numpy.typing import NDArray

from apps.burner.models import decompressed
from ml.burner.camera.view_condition import ViewCondition
from ml.burner.evaluation.firing import Firing
from ml.burner.states.predictions import Predictions, is_uncertain
from ml.labels import State

MINUTE = 60
LANES = np.dtype([("model", "i1"), ("log", "i1"), ("flags", "i1")])
FLAG_BITS = {"uncertain": (0, 0b1), "view": (1, 0b11), "firing": (3, 0b11)}
"""Each lane's shift and mask within `flags`.

A lane's bits hold its value plus one, or 0 where it has none, as in earlier releases' blocks.
"""
AVERAGED = ("coal_rate", "flicker", "frequency_hz")
TRACES = (*AVERAGED, "stability")
"""The last holds the index and its causes as one number. See `split_stability`."""
CAUSES_RANGE = 256


def lanes_of(predictions: Predictions, reference: NDArray[np.void]) -> bytes:
    view = predictions["view"]
    stored = {
        "uncertain": is_uncertain(predictions),
        "view": np.where(view == ViewCondition.UNKNOWN, 0, view + 1),
        "firing": reference["firing"] - Firing.UNKNOWN,
    }
    flags = sum(stored[name].astype(np.int8) << shift for name, (shift, _) in FLAG_BITS.items())
    return np.rec.fromarrays([predictions["state"], reference["from_log"], flags], LANES).tobytes()


def unpack_lanes(data: bytes | memoryview) -> NDArray[np.void]:
    return np.frombuffer(decompressed(data), LANES)


def lane_in(flags: NDArray[np.int8], name: str) -> NDArray[np.int8]:
    """One lane's values. They are -1 where it has none."""
    shift, mask = FLAG_BITS[name]
    return np.asarray((flags >> shift & mask) - 1, np.int8)


def traces_of(predictions: Predictions, reference: NDArray[np.void]) -> NDArray[np.float32]:
    """(seconds, TRACES), with NaN where there is no value."""
    has_signal = predictions["state"] != State.NO_SIGNAL
    pictured = [np.where(has_signal, predictions[name], np.nan) for name in AVERAGED[1:]]
    stability = (predictions["stability"].round() + 1) * CAUSES_RANGE - 1 - predictions["causes"]
    return np.column_stack([reference["coal_rate"], *pictured, stability]).astype(np.float32)


def split_stability(value: float) -> tuple[int, int]:
    """The index and the Cause flags in a value of the trace "stability".

    The values are ordered by their index, so the minimum over any stretch gives its lowest index
    together with the causes at that second.
    """
    index, rest = divmod(int(value), CAUSES_RANGE)
    return index, CAUSES_RANGE - 1 - rest


def minutes_of(predictions: Predictions, reference: NDArray[np.void]) -> bytes:
    """(minutes, TRACES) as bare float32: the means of AVERAGED, and the lowest stability."""
    traces, starts = traces_of(predictions, reference), np.arange(0, len(predictions), MINUTE)
    averaged = traces[:, :-1]
    known = np.add.reduceat(~np.isnan(averaged), starts, dtype=int)
    means = np.add.reduceat(np.nan_to_num(averaged), starts) / np.where(known, known, np.nan)
    lowest = np.fmin.reduceat(traces[:, -1], starts)
    return np.column_stack([means, lowest]).astype(np.float32).tobytes()


def unpack_minutes(data: bytes | memoryview, length_s: int) -> NDArray[np.float32]:
    """(minutes, TRACES). The traces that an earlier release did not store are NaN."""
    stored = np.frombuffer(data, np.float32).reshape(math.ceil(length_s / MINUTE), -1)
    if stored.shape[1] == len(TRACES):
        return stored
    whole = np.full((len(stored), len(TRACES)), np.nan, np.float32)
    whole[:, : stored.shape[1]] = stored
    return whole
