"""A run's states and labels, second by second, and the spans that a person steps through."""

from collections import defaultdict
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from apps.burner.lanes import Axis, Stretches
from apps.burner.models import LANES, Run
from apps.datasets.spans import spans_by_recording
from ml.burner.states import UNLABELLED, State
from ml.burner.truth import Truth


class Interest(StrEnum):
    TRANSITION = "transition"
    UNCERTAIN = "uncertain"
    DISAGREEMENT = "disagreement"


class Tracks:
    """Each array is `Axis.joined`. A month of them takes 10 MB."""

    def __init__(self, run: Run) -> None:
        recordings = list(run.recordings)
        spans = spans_by_recording(run.dataset_id)
        self.axis = Axis(recordings)
        blocks = defaultdict(list)
        owners = dict(run.blocks.order_by().values_list("pk", "recording"))
        for pk, lanes in run.blocks.values_list("pk", "lanes"):
            blocks[owners[pk]].append(lanes)
        own = [np.frombuffer(b"".join(blocks[each.pk]), LANES) for each in recordings]
        self.model, self.log, self.uncertain = (
            self.axis.joined([lanes[name] for lanes in own])
            for name in ("model", "log", "uncertain")
        )
        self.people = self.axis.joined(
            [Truth(spans=spans[each.pk]).from_people(each.seconds) for each in recordings]
        )

    @property
    def labels(self) -> NDArray[np.int8]:
        """People's, and the log's where they gave none."""
        return np.where(self.people == UNLABELLED, self.log, self.people)

    @property
    def seen(self) -> NDArray[np.bool_]:
        return np.asarray((self.model != UNLABELLED) & (self.model != State.NO_SIGNAL))

    def of_interest(self, interest: Interest) -> Stretches:
        if interest is Interest.TRANSITION:
            found = self.axis.stretches(self.model)
            same = found["state"][1:] == found["state"][:-1]  # where one file runs into the next
            firsts = np.flatnonzero(
                np.insert(~same | (found["start"][1:] - found["end"][:-1] > 2), 0, True)
            )
            merged = found[firsts]
            merged["end"] = np.maximum.reduceat(found["end"], firsts)
            return merged
        if interest is Interest.UNCERTAIN:
            return self.axis.where(self.uncertain == 1)
        return self.axis.where(self.seen & (self.log != UNLABELLED) & (self.log != self.model))
