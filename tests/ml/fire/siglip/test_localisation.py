import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.fire.siglip.localisation import boxes_around_peaks, in_whole_image, tile_around
from ml.readers.boxes import Edges


def test_each_strong_region_gets_a_box_and_the_strongest_comes_first():
    heat = np.zeros((10, 10), np.float32)
    heat[1:3, 1:4], heat[7, 8], heat[5, 5] = 0.6, 1.0, 0.3

    assert np.array(boxes_around_peaks(heat)) == pytest.approx(
        np.array([(0.8, 0.7, 0.9, 0.8), (0.1, 0.1, 0.4, 0.3)])
    )


def test_with_no_evidence_anywhere_the_box_is_the_whole_picture():
    assert boxes_around_peaks(np.zeros((14, 14), np.float32)) == [(0, 0, 1, 1)]


def test_a_box_in_a_tile_is_placed_in_the_whole_image():
    box = in_whole_image(Edges(0, 0.5, 0.5, 1), Edges(0.2, 0.4, 0.6, 0.8))

    assert box == pytest.approx((0.2, 0.6, 0.4, 0.8))


@given(st.floats(0, 0.95), st.floats(0, 0.95), st.integers(20, 4000), st.integers(20, 4000))
def test_a_tile_is_square_within_the_image_and_holds_the_middle_of_its_box(x, y, width, height):
    tile = tile_around(Edges.from_corner(x, y, 0.05, 0.05), (width, height), margin=3, min_side=0.1)

    assert (tile.right - tile.left) * width == pytest.approx((tile.bottom - tile.top) * height)
    assert -1e-9 <= tile.left <= x + 0.025 <= tile.right <= 1 + 1e-9
    assert -1e-9 <= tile.top <= y + 0.025 <= tile.bottom <= 1 + 1e-9
