"""A run's states and labels, second by second, and the spans that a person steps through."""

from enum import StrEnum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from apps.burner.block_summaries import lane_in, unpack_lanes
from apps.burner.campaigns import Campaign
from apps.burner.models import BLOCKS_PER_FETCH, Run
from apps.burner.timeline.axis import Axis, Stretches
from apps.burner.training_data import learnt_by
from ml.burner.evaluation.ground_truth import combined, labels_by_second
from ml.labels import UNLABELLED, State


class SpanKind(StrEnum):
    TRANSITION = "transition"
    UNCERTAIN = "uncertain"
    DISAGREEMENT = "disagreement"


class Tracks:
    """A run's per-second arrays, laid out by `Axis.joined`. Each takes 2.6 MB for a month."""

    def __init__(self, run: Run) -> None:
        self._run, self._campaign = run, Campaign.of(run)
        self.axis = Axis(self._campaign.recordings)
        self.model, self.log = self.axis.joined(), self.axis.joined()
        self._flags = np.zeros_like(self.model)
        lanes = {"model": self.model, "log": self.log, "flags": self._flags}
        # A separate query can use the index. In the table, these columns follow the large arrays.
        places = run.blocks.order_by().values_list("pk", "recording", "offset_s")
        starts = {pk: {"recording": owner, "offset_s": at} for pk, owner, at in places}
        for pk, packed in run.blocks.values_list("pk", "lanes").iterator(BLOCKS_PER_FETCH):
            block = unpack_lanes(packed)
            for name, joined in lanes.items():
                self.axis.put(joined, block[name], **starts[pk])

    def flagged(self, lane: str) -> Stretches:
        """The stretches of "uncertain", "view" or "firing"."""
        return self.axis.stretches(lane_in(self._flags, lane))

    @cached_property
    def people(self) -> NDArray[np.int8]:
        recordings = self.axis.recordings
        return self.axis.joined(
            labels_by_second(spans, recording.seconds)
            for recording, spans in zip(recordings, self._campaign.spans, strict=True)
        )

    @property
    def trained_on(self) -> NDArray[np.bool_]:
        learnt = learnt_by(self._run.version)
        covered = (
            learnt.covers(place, recording.seconds)
            for recording, place in zip(self.axis.recordings, self._campaign.places, strict=True)
        )
        return np.asarray(self.axis.joined(covered) == 1)

    @cached_property
    def labels(self) -> NDArray[np.int8]:
        """What the scores count against. Footage that two recordings share is counted once."""
        labels, recordings = combined(self.people, self.log), self.axis.recordings
        for recording, repeated in zip(recordings, self._campaign.repeated, strict=True):
            for start_s, end_s in repeated:
                self.axis.part(labels, recording.pk)[start_s:end_s] = UNLABELLED
        return labels

    @property
    def has_signal(self) -> NDArray[np.bool_]:
        return np.asarray((self.model != UNLABELLED) & (self.model != State.NO_SIGNAL))

    def spans_of_kind(self, kind: SpanKind) -> Stretches:
        if kind is SpanKind.TRANSITION:
            found = self.axis.stretches(self.model)
            same = found["state"][1:] == found["state"][:-1]  # where one file runs into the next
            firsts = np.flatnonzero(
                np.insert(~same | (found["start"][1:] - found["end"][:-1] > 2), 0, True)
            )
            merged = found[firsts]
            merged["end"] = np.maximum.reduceat(found["end"], firsts)
            return merged
        if kind is SpanKind.UNCERTAIN:
            return self.flagged("uncertain")
        return self.axis.where(
            self.has_signal & (self.log != UNLABELLED) & (self.log != self.model)
        )
