from ml.fire.inference.events import fire_events


def test_one_stray_frame_is_no_event_and_a_short_gap_does_not_end_one():
    assert fire_events([2, 20, 21, 22, 25, 26, 40, 41]) == [(20, 27, 5)]
