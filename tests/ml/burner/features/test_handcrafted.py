import numpy as np
import pytest

from ml.burner.features.handcrafted import fractal_dimension, handcrafted_features


def test_the_hand_crafted_features_describe_the_flame_and_not_its_background():
    frame = np.zeros((128, 128, 3), np.uint8)
    frame[:, :32] = (255, 102, 0)

    features = handcrafted_features(frame)

    assert len(features) == 18
    assert features[:6] == pytest.approx([1, 0.4, 0, 0, 0, 0], abs=1e-6)
    assert features[11] == 0.25
    assert fractal_dimension(frame[..., 0] > 0) == pytest.approx(1)
