"""Following a camera's view from second to second."""

from collections import deque

import numpy as np

from ml.burner.camera.view_condition import ViewCondition
from ml.burner.camera.view_reference import ViewReference
from ml.burner.features.seconds import SECOND, Seconds

RECENT_SECONDS = 10


class ViewMonitor:
    def __init__(self, reference: ViewReference | None) -> None:
        self.reference = reference
        self._recent: deque[Seconds] = deque(maxlen=RECENT_SECONDS)

    def update(self, second: np.void | Seconds) -> ViewCondition:
        """The condition at the next second that has a picture: a record, or an array of one."""
        self._recent.append(record := np.array(second, SECOND).reshape(1))
        if self.reference is None:
            return ViewCondition.UNKNOWN
        return self.reference.judge(record["mean"][0])

    def current_view(self) -> ViewReference | None:
        """A reference made from the last few seconds, or None until enough have been seen."""
        if len(self._recent) < RECENT_SECONDS:
            return None
        return ViewReference.fit(np.concatenate(self._recent))
