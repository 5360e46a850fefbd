import colorsys

import numpy as np
import pytest
import torch

from ml.fire.data.preprocessing import Preprocessing
from ml.fire.data.transforms import to_augmented_input


@pytest.mark.parametrize("vertical_flip", [False, True])
def test_augmentation_flips_each_picture_apart_and_barely_moves_a_flames_hue(vertical_flip):
    torch.manual_seed(0)
    squares = np.full((64, 224, 224, 3), 60, np.uint8)
    squares[:, :8, :8] = (150, 90, 30)  # a hue of 30 degrees

    inputs = (
        to_augmented_input(squares, Preprocessing(), vertical_flip=vertical_flip)
        .permute(0, 2, 3, 1)
        .cpu()
        .numpy()
    )

    corners = (inputs * Preprocessing.deviation + Preprocessing.mean)[:, ::223, ::223].reshape(
        64, 4, 3
    )
    places = corners[..., 0].argmax(axis=1)
    hues, _, values = np.transpose(
        [colorsys.rgb_to_hsv(*rgb) for rgb in corners[range(64), places]]
    )
    assert set(places) == ({0, 1, 2, 3} if vertical_flip else {0, 1})
    assert 4 < abs(360 * hues - 30).max() < 9
    assert 1.4 < values.max() / values.min() < 3
