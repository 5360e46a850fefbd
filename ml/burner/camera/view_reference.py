"""What a camera saw when it was clean and correctly aimed."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ml.bundle import Arrays
from ml.burner.camera.view_condition import ViewCondition
from ml.burner.features.seconds import Seconds


@dataclass(frozen=True, eq=False)
class ViewReference:
    picture: NDArray[np.uint8]
    """(SIDE, SIDE, 3): the view, to show to a person."""

    @classmethod
    def fit(cls, seconds: Seconds) -> Self:
        return cls(np.median(seconds["mean"][seconds["frames"] > 0], axis=0).astype(np.uint8))

    def arrays(self) -> Arrays:
        return {"picture": self.picture}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(arrays["picture"])

    def judge(self, picture: NDArray[np.uint8]) -> ViewCondition:
        now, then = picture.max(axis=2), self.picture.max(axis=2)
        if ((now < 4) & (then > 40)).mean() > 0.02:
            return ViewCondition.MOVED
        return ViewCondition.DIRTY if now.min() > int(then.min()) + 10 else ViewCondition.OK
