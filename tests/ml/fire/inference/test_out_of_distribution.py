import numpy as np
import pytest

from ml.fire.inference.out_of_distribution import OutOfDistributionDetector


def test_an_image_far_from_all_training_images_is_out_of_distribution():
    rng = np.random.default_rng(0)
    scenes = rng.normal(size=(5, 64))

    def near(which, count):
        return (scenes[rng.choice(which, count)] + rng.normal(0, 0.3, (count, 64))).astype("f4")

    ood_detector = OutOfDistributionDetector.fit(near(range(4), 200))
    limit = ood_detector.threshold_for(near(range(4), 200))

    assert (ood_detector.distance(near([4], 100)) > limit).all()
    assert (ood_detector.distance(near(range(4), 500)) > limit).mean() == pytest.approx(
        0.07, abs=0.05
    )
