"""Following a camera's view from second to second."""

from collections import deque

import numpy as np

from ml.burner.camera.thresholds import ViewThresholds
from ml.burner.camera.view_condition import ViewCondition
from ml.burner.camera.view_reference import ViewReference
from ml.burner.features.seconds import Seconds

KEPT_RECORDS = 5


class ViewMonitor:
    """Says whether one camera's view is OK, dirty or moved. It looks only at the past."""

    def __init__(self, reference: ViewReference | None) -> None:
        self.reference = reference
        """May be replaced at any time. The next second is then judged afresh."""
        self._judged_by: ViewReference | None = None
        self._condition = ViewCondition.UNKNOWN
        self._disagreements = 0
        self._seconds_seen = 0
        self._recent: deque[Seconds] = deque(maxlen=KEPT_RECORDS)

    def update(self, second: np.void | Seconds) -> ViewCondition:
        """The condition at the next second that has a picture: a record, or an array of one."""
        reference = self.reference
        limits = reference.limits if reference else ViewThresholds()
        replaced = reference is not self._judged_by
        due = self._seconds_seen % limits.check_every_s == 0
        self._seconds_seen += 1
        if not (due or replaced):
            return self._condition
        self._recent.append(record := np.array(second).reshape(1))
        if reference is None or replaced:
            self._judged_by, self._disagreements = reference, 0
            self._condition = reference.judge(record[0]) if reference else ViewCondition.UNKNOWN
            return self._condition
        seen = reference.judge(record[0], self._condition)
        self._disagreements = 0 if seen is self._condition else self._disagreements + 1
        if self._disagreements >= limits.confirmations:
            self._condition, self._disagreements = seen, 0
        return self._condition

    def lose_signal(self) -> None:
        """Forget the recent pictures, since the camera may come back aimed elsewhere."""
        self._recent.clear()

    def current_view(self) -> ViewReference | None:
        """A reference made from the last few seconds, or None until enough have been seen."""
        if len(self._recent) < KEPT_RECORDS:
            return None
        return ViewReference.fit(np.concatenate(list(self._recent)))
