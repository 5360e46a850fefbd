from ml.fire.inference.events import DecidedFrame, find_events
from tests.detections import CORNERS, box, decided, plume


def events_of(frames):
    """Each frame is given as its boxes."""
    decisions = (decided(*boxes) for boxes in frames)
    return find_events(
        [DecidedFrame(n, d.p_fire > 0.5, d.smoke, d.boxes) for n, d in enumerate(decisions)]
    )


def test_one_stray_frame_is_no_event_and_a_short_gap_does_not_end_one():
    fire = {2, 20, 21, 22, 25, 26, 40, 41}

    assert find_events([DecidedFrame(n, n in fire) for n in range(45)]) == [(20, 27, 5, "fire")]


def test_detections_that_jump_about_are_no_event():
    assert events_of([[box(*corner), plume(*corner)] for corner in CORNERS * 5]) == []


def test_an_event_begins_with_the_first_frame_in_its_place_and_lasts_while_fire_is_detected():
    jumping = [[box(*corner)] for corner in CORNERS]
    fire = [[box(6, 6)], [], [box(6, 7)], [box(6, 6)]]

    assert events_of(jumping + fire + jumping + [[]]) == [(4, 12, 7, "fire")]


def test_smoke_has_events_of_its_own():
    frames = [[plume(5, 3)]] * 4 + [[plume(5, 3), box(5, 5)]] * 3

    assert events_of(frames) == [(4, 7, 3, "fire"), (0, 7, 7, "smoke")]
