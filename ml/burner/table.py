"""A recording's states as rows: those of the CSV, of the REST API and of `flameweb.load`."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ml.burner.camera.view_condition import ViewCondition
from ml.burner.evaluation.firing import Firing
from ml.burner.evaluation.ground_truth import combined
from ml.burner.states.causes import Cause
from ml.burner.states.predictions import Predictions
from ml.burner.states.reasons import Reason
from ml.labels import UNLABELLED, State

COLUMNS = (
    "time",
    "source",
    "offset_s",
    "state",
    "p_stable",
    "p_semi_stable",
    "p_unstable",
    "quality",
    "reason",
    "flicker",
    "frequency_hz",
    "coal_rate",
    "log_state",
    "decoding",
    "given_state",
    "label",
    "label_without_lag",
    "trained_on",
    "stability",
    "causes",
    "view",
    "firing",
)
OPTIONAL_TEXT = ("time", "log_state", "given_state", "label", "label_without_lag", "view")
"""The columns of text that may hold None."""
STATE_SLUGS = np.array([*(state.slug for state in State), None])
"""Indexed by a state's number. UNLABELLED, which is -1, gives None."""
CHUNK_S = 3600
"""No stretch is longer, so at most one change of clocks falls within it."""


@dataclass(frozen=True)
class Stretch:
    """Consecutive seconds whose rows differ only in `time` and `offset_s`, as those of a gap do."""

    row: dict[str, Any]
    """That of the first second."""
    length_s: int
    start: datetime | None
    """In the zone that times are written in."""

    @property
    def offsets_s(self) -> range:
        return range(self.row["offset_s"], self.row["offset_s"] + self.length_s)

    def times(self) -> Sequence[str | None]:
        if self.start is None or self.length_s == 1:
            return [self.row["time"]] * self.length_s
        utc, zone = self.start.astimezone(UTC), self.start.tzinfo
        last = (utc + timedelta(seconds=self.length_s - 1)).astimezone(zone)
        if last.utcoffset() != self.start.utcoffset():
            moments = (utc + timedelta(seconds=second) for second in range(self.length_s))
            return [moment.astimezone(zone).isoformat() for moment in moments]
        first, ending = self.row["time"][:19], self.row["time"][19:]  # any fraction, and the offset
        clock = np.datetime_as_string(np.datetime64(first) + np.arange(self.length_s))
        return [text + ending for text in clock.tolist()]

    def rows(self) -> Iterator[dict[str, Any]]:
        for time, offset_s in zip(self.times(), self.offsets_s, strict=True):
            yield self.row | {"time": time, "offset_s": offset_s}


def stretches(
    predictions: Predictions,
    reference: NDArray[np.void],
    *,
    people: NDArray[np.int8],
    trained_on: NDArray[np.bool_],
    repeated: NDArray[np.bool_] | None = None,
    source: str,
    start: datetime | None,
    first_offset_s: int = 0,
    zone: tzinfo,
    decoding: str,
) -> Iterator[Stretch]:
    """Every second's row. `reference` is from `GroundTruth.reference`.

    `start` is the recording's.
    """
    start = start and start.astimezone(UTC)  # local times would not add up across a clock change
    from_log, without_lag = reference["from_log"], reference["without_lag"]
    labels = np.column_stack(
        [from_log, people, combined(people, from_log), combined(people, without_lag)]
    )
    if repeated is not None:
        labels[repeated, 2:] = UNLABELLED  # the scores count these seconds in another recording
    for first, end in _unchanging([predictions, reference, labels, trained_on]):
        prediction, offset_s = predictions[first], first_offset_s + first
        reason, (logged, *others) = Reason(prediction["reason"]), STATE_SLUGS[labels[first]]
        local = start and (start + timedelta(seconds=offset_s)).astimezone(zone)
        values = (
            local and local.isoformat(),
            source,
            offset_s,
            State(prediction["state"]).slug,
            *(_number(p, 4) for p in prediction["probabilities"]),
            reason.quality,
            reason.text,
            *(
                None if reason is Reason.MISSING else _number(prediction[name], 2)
                for name in ("flicker", "frequency_hz")
            ),
            _number(reference["coal_rate"][first], 3),
            logged,
            decoding,
            *others,
            bool(trained_on[first]),
            None if math.isnan(prediction["stability"]) else round(float(prediction["stability"])),
            Cause(int(prediction["causes"])).text,
            ViewCondition(prediction["view"]).slug,
            Firing(reference["firing"][first]).as_bool,
        )
        yield Stretch(dict(zip(COLUMNS, values, strict=True)), end - first, local)


def _unchanging(arrays: Sequence[NDArray[Any]]) -> Iterator[tuple[int, int]]:
    """(from, until) for each run of rows that are the same in every array."""
    for start in range(0, len(arrays[0]), CHUNK_S):
        parts = [each[start : start + CHUNK_S] for each in arrays]
        count = len(parts[0])
        # Bytes are compared, since NaN != NaN.
        raw = np.hstack([np.frombuffer(each.tobytes(), "u1").reshape(count, -1) for each in parts])
        changes = np.flatnonzero((raw[1:] != raw[:-1]).any(axis=1)) + 1
        yield from pairwise([start, *(start + changes).tolist(), start + count])


def columns(parts: Sequence[Stretch]) -> dict[str, NDArray[Any]]:
    """An array for each column. An empty cell is NaN among numbers, and otherwise None.

    With no rows, there are no columns.
    """
    lengths = [part.length_s for part in parts]
    arrays: dict[str, NDArray[Any]] = {}
    for name in COLUMNS if parts else ():
        values = [part.row[name] for part in parts]
        if name == "time":
            times = chain.from_iterable(part.times() for part in parts)
            arrays[name] = np.fromiter(times, object, sum(lengths))
        elif name == "offset_s":
            offsets_s = chain.from_iterable(part.offsets_s for part in parts)
            arrays[name] = np.fromiter(offsets_s, np.int64, sum(lengths))
        elif name == "firing":
            arrays[name] = np.array(values, object).repeat(lengths)
        elif name in OPTIONAL_TEXT or isinstance(values[0], str):
            texts = [None if value is None else str(value) for value in values]
            arrays[name] = np.array(texts, object).repeat(lengths)
        else:
            numbers = [np.nan if value is None else value for value in values]
            arrays[name] = np.array(numbers).repeat(lengths)
    return arrays


def _number(value: Any, places: int) -> float | None:
    return None if math.isnan(value) else round(float(value), places)
