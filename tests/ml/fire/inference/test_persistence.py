import pytest

from ml.labels import Hazard
from tests.detections import CORNERS, box, decided, persistent_tracks, plume


def persists(frames, hazard=Hazard.FIRE):
    """An x for each frame, given as its boxes, in which the hazard persists."""
    tracks = persistent_tracks([decided(*boxes) for boxes in frames], hazard)
    return "".join("x" if track else "." for track in tracks)


@pytest.mark.parametrize(
    "boxes",
    [
        pytest.param([box(5, 5)] * 6, id="still"),
        pytest.param([box(5 + n % 2, 5 + n // 2 % 2) for n in range(6)], id="jittering"),
        pytest.param([box(2 + n, 9 - n) for n in range(6)], id="drifting"),
        pytest.param([box(6 - n, 6 - n, 1 + 2 * n) for n in range(6)], id="growing"),
    ],
)
def test_a_fire_in_one_place_persists_from_its_third_frame(boxes):
    assert persists([each] for each in boxes) == "..xxxx"


@pytest.mark.parametrize("places", [3, 4])
def test_detections_that_go_round_the_picture_never_persist(places):
    assert "x" not in persists([box(*CORNERS[n % places])] for n in range(60))


def test_two_fires_persist_whether_they_are_seen_together_or_by_turns():
    one, other = box(1, 1), box(12, 12)

    assert persists([[one, other], [other, one], [one, other]]) == "..x"
    assert persists([[one], [other]] * 3) == "....xx"


def test_a_place_is_remembered_through_three_missed_frames_but_not_four():
    fire = [box(5, 5)]

    assert persists([fire, fire, [], [], [], fire]) == ".....x"
    assert persists([fire, fire, [], [], [], [], fire]) == "......."


def test_the_box_that_persisted_is_given_even_beside_a_stronger_stray_one():
    frames = [decided(box(*corner), box(6, 6)) for corner in CORNERS]

    assert persistent_tracks(frames, Hazard.FIRE)[-1].edges == box(6, 6).edges


def test_fire_and_smoke_in_one_place_do_not_add_up():
    frames = [[plume(5, 5)], [plume(5, 5)], [box(5, 5)], [plume(5, 5)]]

    assert (persists(frames), persists(frames, Hazard.SMOKE)) == ("....", "...x")


def test_a_decision_with_no_boxes_persists_at_once_as_the_whole_picture():
    frames = [decided(p_fire=p_fire, p_smoke=None) for p_fire in (0.9, 0.1)]

    first, second = persistent_tracks(frames, Hazard.FIRE)

    assert (first.edges, second) == ((0, 0, 1, 1), None)
    assert persistent_tracks(frames, Hazard.SMOKE) == [None, None]
