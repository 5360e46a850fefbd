import numpy as np
import pytest

from ml.burner.evaluation.ground_truth import GroundTruth, Span
from ml.burner.evaluation.scoring import events, score


def states(text):
    """s stable, m semi-stable, u unstable, - no signal, ? no label."""
    return np.array(["?smu-".index(letter) - 1 for letter in text], dtype=np.int8)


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
