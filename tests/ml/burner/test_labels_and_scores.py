import numpy as np
import pytest

from ml.burner.evaluation.coal_bands import Bands, ten_second_rule
from ml.burner.evaluation.ground_truth import GroundTruth, Span
from ml.burner.evaluation.scoring import events, score
from ml.readers.log.series import Series


def states(text):
    """s stable, m semi-stable, u unstable, - no signal, ? no label."""
    return np.array(["?smu-".index(letter) - 1 for letter in text], dtype=np.int8)


def log(*rates):
    return Series(
        tag="coal", times_s=np.arange(len(rates), dtype=float), values=np.array(rates, float)
    )


def test_each_band_includes_its_lower_edge_and_a_bad_value_has_no_label():
    rates = np.array([0, 26.99, 27, 52.99, 53, 72, 90, np.nan])

    np.testing.assert_equal(Bands().label(rates), states("uummsss?"))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("s" + 9 * "u" + "m", "s" + 9 * "s" + "m"),
        ("s" + 10 * "u" + "m", "s" + 10 * "u" + "m"),
        ("uus?uusuu", "uus?uusuu"),
    ],
)
def test_only_an_unstable_run_known_to_be_under_ten_seconds_counts_as_stable(before, after):
    np.testing.assert_equal(ten_second_rule(states(before)), states(after))


def test_the_lag_delays_the_log():
    truth = GroundTruth(start_s=0, logs=[log(60, 60, 40, 40, 40, 40)])

    np.testing.assert_equal(truth.labels(6, lag_s=2), states("??ssmm"))


def test_people_outrank_the_log_and_their_latest_word_counts():
    spans = [Span(2, 1, 5), Span(1, 2, 3), Span(-1, 4, 5)]

    np.testing.assert_equal(
        GroundTruth(start_s=0, logs=[log(*[60] * 6)], spans=spans).labels(6), states("sumuss")
    )


def test_flame_outs_are_scored_as_events():
    labels = states("ssssmmuuuummssssssssssssssssssuuss")
    said = states("sssmmmmmuummssssssssussssssssssss-")

    found = events(said, labels)

    assert (found["caught"], found["missed"], found["false_alarms"]) == (1, 1, 1)
    assert (found["longest_delay_s"], found["median_warning_s"]) == (2, 3)


def test_a_brief_alarm_is_an_error_except_when_scored_the_papers_way():
    scores = score([states("ssuuss--")], [GroundTruth(spans=[Span(0)])], lag_s=0)

    assert scores["with_lag"]["matrix"][0] == [4, 0, 2]
    assert scores["papers_way"]["matrix"][0] == [6, 0, 0]


@pytest.mark.parametrize(("second_start_s", "flame_outs"), [(4, 1), (400, 2)])
def test_a_flame_out_runs_on_only_into_a_recording_that_follows_at_once(second_start_s, flame_outs):
    truths = [GroundTruth(start_s=start_s, spans=[Span(2)]) for start_s in (0, second_start_s)]

    assert score([states("uuuu")] * 2, truths, lag_s=0)["events"]["caught"] == flame_outs


def test_with_no_labels_there_are_no_scores():
    assert score([states("ssuu")], [GroundTruth()], lag_s=0) == {}
