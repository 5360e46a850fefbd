import numpy as np
import pytest
from scipy.optimize import minimize

from ml.fire.siglip.kernel_head import SHARPNESS, VARIANCE, KernelHead


def near(axis, count, seed=0):
    """Unit vectors that cluster around one axis."""
    points = np.eye(32)[axis] + np.random.default_rng([axis, seed]).normal(0, 0.04, (count, 32))
    return (points / np.linalg.norm(points, axis=1, keepdims=True)).astype(np.float32)


def test_it_finds_the_mode_that_a_general_optimiser_finds():
    rng, points = np.random.default_rng(0), np.concatenate([near(0, 10), near(1, 10)])
    labels, prior = rng.random(20) < 0.5, rng.normal(0, 4, 20).astype(np.float32)
    precision = np.linalg.inv(
        VARIANCE * np.exp(SHARPNESS * (points @ points.T - 1.0)).astype(float)
    )

    def loss(f):
        return np.logaddexp(0, np.where(labels, -1, 1) * (prior + f)).sum() + f @ precision @ f / 2

    found = KernelHead.fit(points, labels, prior).correction(points)

    assert found == pytest.approx(minimize(loss, np.zeros(20)).x, abs=0.05)


def test_false_alarms_alone_correct_their_own_scene_and_no_other():
    head = KernelHead.fit(near(0, 10), np.zeros(10, bool), np.full(10, 8, np.float32))

    assert (8 + head.correction(near(0, 5, seed=1)) < 0).all()
    assert np.abs(head.correction(near(1, 5))).max() < 0.1


def test_labels_that_the_prior_already_had_right_change_next_to_nothing():
    head = KernelHead.fit(near(0, 10), np.zeros(10, bool), np.full(10, -8, np.float32))

    assert np.abs(head.correction(near(0, 5, seed=1))).max() < 0.05
