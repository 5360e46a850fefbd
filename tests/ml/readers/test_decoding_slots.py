import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from ml.machine import cores
from ml.readers import decoding_slots
from ml.readers.decoding_slots import decoding_slot


def test_no_more_frames_are_worked_on_at_once_than_there_are_cores(monkeypatch):
    monkeypatch.setattr(decoding_slots, "MAX_WAIT_S", 60)
    working, counts = set(), []

    def work(_):
        with decoding_slot(time.time()):
            working.add(threading.get_ident())
            time.sleep(0.01)
            counts.append(len(working))
            working.remove(threading.get_ident())

    with ThreadPoolExecutor(4 * cores()) as feeds:
        list(feeds.map(work, range(12 * cores())))

    assert max(counts) <= cores()


def test_feeds_that_hold_every_slot_delay_another_once_and_not_for_each_frame():
    with ExitStack() as slow_feeds:
        for _ in range(cores()):
            slow_feeds.enter_context(decoding_slot(time.time()))
        arrived_s = time.time()

        for _ in range(25):
            with decoding_slot(arrived_s):
                waited_s = time.time() - arrived_s

    assert 0.9 * decoding_slots.MAX_WAIT_S < waited_s < 10 * decoding_slots.MAX_WAIT_S
