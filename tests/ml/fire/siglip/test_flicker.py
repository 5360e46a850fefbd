import numpy as np
import pytest
from PIL import Image, ImageDraw

from ml.fire.siglip.flicker import FlickerSettings, RecentFrames

ORANGE = (240, 150, 60)
GROUND = np.random.default_rng(0).integers(20, 110, (240, 320, 3), np.uint8)


def frame(*shapes, shift=0, colour=ORANGE):
    image = Image.fromarray(np.roll(GROUND, shift, axis=1))
    for shape in shapes:
        ImageDraw.Draw(image).rectangle(shape, fill=colour)
    return image


def spots_in(*frames):
    recent = RecentFrames()
    for each in frames:
        recent.add(each)
    return recent.flickering_spots(FlickerSettings())


def flame(height):
    return 158, 120 - height, 162, 120


def test_a_flame_of_five_pixels_that_changes_its_height_is_found():
    (spot,) = spots_in(*(frame(flame(height)) for height in (3, 6, 4)))

    assert spot.left < 160 / 320 < spot.right < spot.left + 0.05
    assert spot.top < 116 / 240 < spot.bottom


@pytest.mark.parametrize(
    "frames",
    [
        pytest.param([frame(flame(5))] * 3, id="a lamp"),
        pytest.param([frame(flame(5)), frame(), frame(flame(5))], id="a blinking lamp"),
        pytest.param([frame((x, 110, x + 8, 120)) for x in (100, 130, 160)], id="a vehicle"),
        pytest.param([frame(flame(n), colour=(90, 220, 90)) for n in (3, 6, 4)], id="a leaf"),
    ],
)
def test_other_small_things_do_not_flicker(frames):
    assert spots_in(*frames) == []


def test_too_few_frames_a_moving_camera_and_a_change_of_size_cannot_tell():
    assert spots_in(frame(flame(3)), frame(flame(6))) is None
    assert spots_in(*(frame(flame(3 + n), shift=5 * n) for n in range(3))) is None
    assert spots_in(frame(), frame(), frame().resize((160, 120))) is None
