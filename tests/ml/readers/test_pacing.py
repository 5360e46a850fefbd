import numpy as np
import pytest

from ml.readers.pacing import ArrivalClock

TAKEN = 1000 + np.arange(100) / 10


def times(arrivals, stamps):
    return list(map(ArrivalClock().time_of, arrivals, stamps))


def test_frames_that_a_stall_held_up_get_the_times_at_which_they_were_taken():
    arrivals = np.where((TAKEN > 1003) & (TAKEN < 1006), 1006, TAKEN)

    assert times(arrivals, TAKEN - 777) == pytest.approx(TAKEN)


@pytest.mark.parametrize("speed", [0, 0.5, 2, -1, 1000])
def test_a_camera_whose_clock_is_wrong_is_timed_by_arrival(speed):
    assert times(TAKEN, speed * TAKEN) == pytest.approx(TAKEN)


def test_a_slow_camera_that_claims_to_be_fast_never_falls_further_behind():
    arrivals = 1000 + np.arange(100.0)

    assert (arrivals - times(arrivals, np.arange(100) / 25)).max() < 1
