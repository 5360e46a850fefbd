import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from ml.machine import cores
from ml.readers import turns
from ml.readers.turns import turn


def test_no_more_frames_are_worked_on_at_once_than_there_are_cores(monkeypatch):
    monkeypatch.setattr(turns, "PATIENCE_S", 60)
    working, counts = set(), []

    def work(_):
        with turn(time.time()):
            working.add(threading.get_ident())
            time.sleep(0.01)
            counts.append(len(working))
            working.remove(threading.get_ident())

    with ThreadPoolExecutor(4 * cores()) as feeds:
        list(feeds.map(work, range(12 * cores())))

    assert max(counts) <= cores()


def test_feeds_that_hold_every_turn_delay_another_once_and_not_for_each_frame():
    with ExitStack() as slow_feeds:
        for _ in range(cores()):
            slow_feeds.enter_context(turn(time.time()))
        arrived_s = time.time()

        for _ in range(25):
            with turn(arrived_s):
                waited_s = time.time() - arrived_s

    assert 0.9 * turns.PATIENCE_S < waited_s < 10 * turns.PATIENCE_S
