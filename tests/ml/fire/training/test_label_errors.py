import numpy as np

from ml.fire.training.label_errors import label_error_probabilities


def test_the_labels_that_were_flipped_get_the_highest_error_probabilities():
    is_fire = np.arange(200) % 2 == 0
    features = np.random.default_rng(0).normal(is_fire[:, None], size=(200, 64)).astype(np.float32)
    is_fire[[7, 100]] ^= True

    assert np.flatnonzero(label_error_probabilities(features, is_fire) > 0.5).tolist() == [7, 100]
