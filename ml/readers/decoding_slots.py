"""A limit on how many live feeds decode at once: one for each core.

With many more running threads than cores, the thread that holds the database lock waits behind all
the others. Every camera then falls behind, long before the cores are fully used.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from ml.machine import cores

MAX_WAIT_S = 0.75
"""A frame this late is decoded without a slot, so that a slow feed cannot starve the others."""

_slots = threading.Semaphore(cores())


@contextmanager
def decoding_slot(arrived_s: float) -> Iterator[None]:
    """Hold a slot while a frame is decoded and used. `arrived_s` is in seconds since 1970."""
    left_s = min(arrived_s + MAX_WAIT_S - time.time(), MAX_WAIT_S)
    taken = _slots.acquire(timeout=max(left_s, 0))
    try:
        yield
    finally:
        if taken:
            _slots.release()
