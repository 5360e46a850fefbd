import numpy as np

from ml.burner.evaluation.doubtful_spans import doubtful_spans


def found(states, log, uncertain=False):
    states, log = (np.array(["-smux".index(c) - 1 for c in s], np.int8) for s in (states, log))
    spans = doubtful_spans(states, log, np.full(len(states), uncertain))
    return [span[:2] for span in sorted(spans, key=lambda span: span.priority)]


def test_a_late_change_of_state_is_not_asked_about_but_a_short_blow_off_is():
    assert found("ssssssmmmm", "ssssmmmmmm") == []
    assert found("ssssusssss", "ssssssssss") == [(4, 5)]


def test_seconds_with_no_picture_or_no_log_disagree_with_nothing():
    assert found("xxxxxmmmmm", "sssss-----") == []


def test_a_disagreement_about_a_flame_out_comes_first_and_a_clip_has_one_state():
    assert found("sssmmmuuu", "sssssssss", uncertain=True) == [(6, 9), (3, 6), (0, 3)]


def test_an_hour_of_one_doubt_is_sampled_and_does_not_crowd_out_another():
    clips = found("m" * 3600 + "s" * 5, "s" * 3600 + "m" * 5)

    assert clips[:2] == [(1795, 1805), (3600, 3605)]
    assert len(clips) == 16
