import numpy as np

from ml.burner.evaluation.ground_truth import GroundTruth, Span
from ml.readers.log.series import Series


def states(text):
    """s stable, m semi-stable, u unstable, - no signal, ? no label."""
    return np.array(["?smu-".index(letter) - 1 for letter in text], dtype=np.int8)


def log(*rates):
    return Series(
        tag="coal", times_s=np.arange(len(rates), dtype=float), values=np.array(rates, float)
    )


def test_the_lag_delays_the_log():
    truth = GroundTruth(start_s=0, logs=[log(60, 60, 40, 40, 40, 40)])

    np.testing.assert_equal(truth.labels(6, lag_s=2), states("??ssmm"))


def test_peoples_labels_override_the_log_and_the_latest_one_wins():
    spans = [Span(2, 1, 5), Span(1, 2, 3), Span(-1, 4, 5)]

    np.testing.assert_equal(
        GroundTruth(start_s=0, logs=[log(*[60] * 6)], spans=spans).labels(6), states("sumuss")
    )
