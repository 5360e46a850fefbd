import numpy as np

from ml.burner.evaluation.ground_truth import GroundTruth
from ml.burner.states.episodes import episodes
from ml.readers.log.series import Series

UNKNOWN, OFF, FIRING = -1, 0, 1


def firing(samples, seconds, **given):
    """The stretches of a recording that starts at time 0. `samples` are (time, rate)."""
    times_s, values = np.array(samples, float).T
    log = Series(tag="coal", times_s=times_s, values=values, hold_s=10_000)
    reference = GroundTruth(start_s=0, logs=[log], **given).reference(seconds)
    return [tuple(each) for each in episodes(reference["firing"])]


def test_a_burner_is_off_after_five_minutes_with_no_coal_and_fires_as_soon_as_coal_flows():
    found = firing([(0, 60), (100, 0.5), (900, 1.2), (2000, 60)], 1000)

    assert found == [(FIRING, 0, 400), (OFF, 400, 900), (FIRING, 900, 1000)]


def test_coal_that_stopped_before_the_recording_counts():
    assert firing([(-400, 0), (2000, 0)], 100) == [(OFF, 0, 100)]


def test_a_bad_rate_says_nothing_and_starts_the_five_minutes_again():
    found = firing([(-400, 0), (50, np.nan), (60, 0), (2000, 0)], 400)

    assert found == [(OFF, 0, 50), (UNKNOWN, 50, 60), (FIRING, 60, 360), (OFF, 360, 400)]


def test_a_burner_that_is_out_of_service_is_off_unless_coal_flows():
    periods = [(-90, -80), (-5, 20), (70, 900)]

    found = firing([(50, 60), (80, 0), (2000, 0)], 100, out_of_service=periods)

    assert found == [(OFF, 0, 20), (UNKNOWN, 20, 50), (FIRING, 50, 80), (OFF, 80, 100)]
