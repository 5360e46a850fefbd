"""Live feeds take turns on the cores.

With many more threads running than cores, whichever holds the database waits behind them all, and
every camera falls behind long before the cores are full.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from ml.machine import cores

MAX_WAIT_S = 0.75
"""A frame this late goes ahead without a turn, so that a slow feed cannot starve the others."""

_slots = threading.Semaphore(cores())


@contextmanager
def decoding_slot(arrived_s: float) -> Iterator[None]:
    """For decoding and using a frame that arrived at this time, in seconds since 1970."""
    left_s = min(arrived_s + MAX_WAIT_S - time.time(), MAX_WAIT_S)
    taken = _slots.acquire(timeout=max(left_s, 0))
    try:
        yield
    finally:
        if taken:
            _slots.release()
