import numpy as np
import pytest

from ml.box import Box
from ml.errors import InputError
from ml.fire.inference.zones import WatchedArea
from tests.detections import box, decided

WHITE = np.full((100, 200, 3), 255, np.uint8)


def test_the_model_is_shown_the_zones_alone_and_the_picture_is_left_as_it_was():
    zones = Box(0.25, 0.5, 0.5, 1), Box(0.75, 0.5, 1, 0.75)
    expected = np.full((50, 150, 3), 128, np.uint8)
    expected[10:, :50] = expected[:25, 100:] = 255

    shown = WatchedArea(zones, (Box(0, 0, 0.5, 0.6),)).apply(WHITE)

    assert np.array_equal(shown, expected)
    assert WHITE.min() == 255


def test_boxes_and_heat_go_back_to_their_place_in_the_whole_picture():
    area = WatchedArea((Box(0.5, 0, 1, 0.5),))

    whole = area.in_whole_picture(decided(box(7, 7, 7), heat=bytes([200] * 4)))

    assert whole.boxes[0].edges == (0.75, 0.25, 1, 0.5)
    assert list(whole.heat) == [0, 200, 0, 0]


def test_only_a_box_that_is_wholly_hidden_is_dropped():
    area = WatchedArea(masks=(Box(*box(2, 2, 3).edges),))
    inside, same, spreading = box(3, 3), box(2, 2, 3), box(2, 2, 4)

    assert area.in_whole_picture(decided(inside, same, spreading)).boxes == (spreading,)


@pytest.mark.parametrize(
    ("zones", "masks", "words"),
    [
        ([], [Box(0, 0, 1, 0.5), Box(0, 0.5, 0.9, 1)], "nearly all of the picture"),
        ([Box(0, 0, 0.5, 0.5)], [Box(0, 0, 0.6, 0.6)], "nearly all of the zones"),
        ([Box(0, 0, 0.1, 0.1)], [], "Less than 2% of the picture"),
        ([], [Box(0, 0, 0.1, 0.1)] * 51, "at most 50"),
    ],
)
def test_settings_that_hide_nearly_everything_are_refused(zones, masks, words):
    with pytest.raises(InputError, match=words):
        WatchedArea(tuple(zones), tuple(masks))
