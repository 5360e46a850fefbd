import numpy as np

from ml.fire.training.threshold_selection import choose_threshold


def test_too_few_images_fall_back_to_alpha_and_say_how_many_are_needed():
    # 0.99 ** 299 is the first power under 0.05.
    short, enough = (
        choose_threshold(np.full(n, 0.6), rate=0.01, confidence=0.95, fallback=0.9)
        for n in (298, 299)
    )

    assert (short.certified, short.threshold, short.needed) == (False, 0.9, 299)
    assert (enough.certified, enough.threshold) == (True, 0.6)


def test_a_certified_threshold_bounds_the_error_rate_at_the_stated_confidence():
    rng = np.random.default_rng(0)

    # Scores are uniform, so the true share above a threshold t is 1 - t.
    rates = np.array(
        [
            1 - choose_threshold(rng.random(400), rate=0.05, confidence=0.9, fallback=1).threshold
            for _ in range(1000)
        ]
    )

    assert 0.03 < (rates > 0.05).mean() <= 0.11
