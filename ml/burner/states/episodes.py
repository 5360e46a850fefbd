"""Run-length encoding of a sequence of states."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Episode(NamedTuple):
    state: int
    start: int
    end: int
    """Exclusive: the first second after the episode."""


def episodes(states: NDArray[Any]) -> list[Episode]:
    if not len(states):
        return []
    changes = (np.flatnonzero(states[1:] != states[:-1]) + 1).tolist()
    edges = zip([0, *changes], [*changes, len(states)], strict=True)
    return [Episode(int(states[start]), start, end) for start, end in edges]
