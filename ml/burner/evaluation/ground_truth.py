"""A recording's labels, from the coal-rate log and from people."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ml.burner.evaluation.coal_bands import STOPPED_FOR_S, Bands, ten_second_rule
from ml.burner.evaluation.firing import Firing, firing_from
from ml.labels import UNLABELLED
from ml.readers.log.series import Series

REFERENCE = np.dtype(
    [("coal_rate", "f4"), ("from_log", "i1"), ("without_lag", "i1"), ("firing", "i1")]
)
NO_REFERENCE = np.array((np.nan, UNLABELLED, UNLABELLED, Firing.UNKNOWN), REFERENCE)
"""The reference for a second that no log covers."""
CHUNK_S = 2**19


class Span(NamedTuple):
    """A person's label for a time span of a recording."""

    state: int
    start_s: float = 0.0
    end_s: float = math.inf


@dataclass(frozen=True, kw_only=True)
class GroundTruth:
    start_s: float | None = None
    """The recording's start in Unix time. Without it, a log cannot be aligned."""
    logs: Sequence[Series] = ()
    bands: Bands = field(default_factory=Bands)
    spans: Sequence[Span] = ()
    """Oldest first: where two overlap, the later wins. UNLABELLED erases a person's label."""
    out_of_service: Sequence[tuple[float, float]] = ()
    """When the burner is known to have been out of service: (from, until) in Unix time."""

    def coal_rate(self, seconds: int, lag_s: float = 0) -> NDArray[np.float64]:
        """(seconds,): the rate `lag_s` before each second's middle. NaN if no log has it."""
        rate = np.empty(seconds)
        for start in range(0, seconds, CHUNK_S):
            part = rate[start : start + CHUNK_S]
            part[:] = self.coal_rate_at(start + np.arange(len(part)), lag_s)
        return rate

    def coal_rate_at(self, offsets_s: NDArray[np.int64], lag_s: float = 0) -> NDArray[np.float64]:
        """The same, for these seconds only."""
        rate = np.full(len(offsets_s), np.nan)
        if self.start_s is not None:
            times_s = self.start_s + offsets_s + 0.5 - lag_s
            for log in self.logs:
                rate = np.where(np.isnan(rate), log.at(times_s), rate)
        return rate

    def from_log(self, seconds: int, lag_s: float = 0) -> NDArray[np.int8]:
        return ten_second_rule(self.bands.label(self.coal_rate(seconds, lag_s)))

    def reference(self, seconds: int, lag_s: float = 0) -> NDArray[np.void]:
        """Of type REFERENCE: the coal rate, its label with the lag and without, and Firing."""
        reference = np.zeros(seconds, REFERENCE)
        reference["coal_rate"] = self.coal_rate(seconds, lag_s)
        reference["from_log"] = self.from_log(seconds, lag_s)
        reference["without_lag"] = self.from_log(seconds)
        reference["firing"] = self._firing(reference["coal_rate"], lag_s)
        return reference

    def from_people(self, seconds: int) -> NDArray[np.int8]:
        return labels_by_second(self.spans, seconds)

    def labels(self, seconds: int, lag_s: float = 0) -> NDArray[np.int8]:
        return combined(self.from_people(seconds), self.from_log(seconds, lag_s))

    def _firing(self, coal_rate: NDArray[np.float32], lag_s: float) -> NDArray[np.int8]:
        # The coal may have stopped before the recording began.
        before = self.coal_rate_at(np.arange(-STOPPED_FOR_S, 0), lag_s).astype(np.float32)
        rates = np.concatenate([before, coal_rate])
        out_of_service = np.zeros(len(rates), bool)
        if self.start_s is not None:
            for period in self.out_of_service:
                first, end = (round(max(at_s - self.start_s, 0)) for at_s in period)
                out_of_service[STOPPED_FOR_S:][first:end] = True
        return firing_from(rates, self.bands, out_of_service)[STOPPED_FOR_S:]


def labels_by_second(spans: Sequence[Span], seconds: int) -> NDArray[np.int8]:
    """(seconds,): the state of the last span that covers each second, or else UNLABELLED."""
    labels = np.full(seconds, UNLABELLED, dtype=np.int8)
    for span in spans:
        labels[round(max(span.start_s, 0)) : round(min(span.end_s, seconds))] = span.state
    return labels


def combined(people: NDArray[np.int8], log: NDArray[np.int8]) -> NDArray[np.int8]:
    """People's labels, and the log's where they gave none."""
    return np.where(people == UNLABELLED, log, people)
