import numpy as np
import pytest

from ml.fire.evaluation.estimation import StratifiedSample, Stratum


def test_the_hard_images_count_for_their_share_of_the_set():
    sample = StratifiedSample(Stratum(20, 20), Stratum(19, 1, 940), [True] * 19 + [False])

    estimate = sample.estimate()

    assert sample.labelled["value"] == 0.65
    assert estimate["value"] == pytest.approx(1 - (20 + 960 / 20) / 1000)
    # The exact interval for 1 in 20 is 0.13% to 24.87%.
    assert estimate["low"] == pytest.approx(1 - (20 + 960 * 0.2487) / 1000, abs=1e-4)
    assert estimate["high"] == pytest.approx(1 - (20 + 960 * 0.00127) / 1000, abs=1e-4)


@pytest.mark.parametrize(
    ("boundary", "spot_checks"),
    [(Stratum(20, 20, 40), [True] * 20), (Stratum(20, 20), [True] * 3 + [None] + [False] * 16)],
    ids=["the queue is half done", "the spot checks were picked out"],
)
def test_labels_that_are_not_a_fair_sample_give_no_estimate(boundary, spot_checks):
    assert StratifiedSample(boundary, Stratum(10, 10, 900), spot_checks).estimate() is None


def review(rng, *, size, error_rate, grid):
    """A simulated review, which stops near the end of the queue. Returns it with the truth."""
    doubtful = size // 10
    wrong = (
        rng.random(size) < np.r_[np.linspace(0.5, 0.1, doubtful), [error_rate] * (size - doubtful)]
    )
    checks = doubtful + rng.permutation(size - doubtful)[: max(20, size // 50)]
    labelled = grid(wrong) & (rng.random(size) < 0.7)
    labelled[: doubtful - rng.integers(size // 50)] = True
    labelled[checks[: rng.integers(10, len(checks) + 1)]] = True
    strata = [
        Stratum(
            *(int(flags[part].sum()) for flags in (labelled & ~wrong, labelled & wrong, ~labelled))
        )
        for part in (slice(doubtful), slice(doubtful, None))
    ]
    answers = [not wrong[n] if labelled[n] else None for n in checks]
    return StratifiedSample(*strata, answers), 1 - wrong.mean()


GRIDS = {"no grid labels": np.zeros_like, "of mistakes": np.copy, "of easy images": np.invert}


@pytest.mark.parametrize("grid", GRIDS.values(), ids=GRIDS)
@pytest.mark.parametrize("size", [500, 5000])
@pytest.mark.parametrize("error_rate", [0.008, 0.05, 0.25])
def test_the_interval_holds_the_true_accuracy_in_95_of_100_reviews(grid, size, error_rate):
    rng = np.random.default_rng(0)

    reviews = [review(rng, size=size, error_rate=error_rate, grid=grid) for _ in range(400)]

    low, value, high, truth = np.transpose(
        [[*map(sample.estimate().get, ("low", "value", "high")), true] for sample, true in reviews]
    )
    covered = np.mean((low <= truth + 1e-9) & (truth <= high + 1e-9))
    print(f"covered {covered:.3f}, bias {np.mean(value - truth):+.3f}")
    assert covered >= 0.95
    assert abs(np.mean(value - truth)) < 0.03
