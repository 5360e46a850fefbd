from collections import Counter

import pytest
from scipy.stats import binomtest

from ml.metrics import agreement, confusion, proportion


@pytest.mark.parametrize(("hits", "total"), [(198, 200), (0, 7), (7, 7)])
def test_the_interval_is_wilsons(hits, total):
    share = proportion(hits, total)

    assert (share["low"], share["high"]) == pytest.approx(
        binomtest(hits, total).proportion_ci(method="wilson"), abs=1e-6
    )


def test_rows_are_labels_and_an_absent_class_has_no_recall():
    scores = confusion([0, 0, 0, 1], [0, 0, 2, 0], classes=3)

    assert scores["matrix"] == [[2, 0, 1], [1, 0, 0], [0, 0, 0]]
    assert [each["value"] for each in scores["recall"]] == [2 / 3, 0, None]
    assert (scores["accuracy"]["value"], scores["balanced_accuracy"]) == (0.5, 1 / 3)


def test_kappa_is_agreement_beyond_what_chance_gives():
    pairs = Counter({("a", "a"): 40, ("b", "b"): 40, ("a", "b"): 15, ("b", "a"): 5})

    assert agreement(pairs)["kappa"] == pytest.approx(0.6)
    assert agreement(Counter({("a", "a"): 3}))["kappa"] is None
