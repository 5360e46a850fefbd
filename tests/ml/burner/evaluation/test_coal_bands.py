import numpy as np
import pytest

from ml.burner.evaluation.coal_bands import Bands, ten_second_rule


def states(text):
    """s stable, m semi-stable, u unstable, - no signal, ? no label."""
    return np.array(["?smu-".index(letter) - 1 for letter in text], dtype=np.int8)


def test_each_band_includes_its_lower_edge_and_a_bad_value_has_no_label():
    rates = np.array([0, 26.99, 27, 52.99, 53, 72, 90, np.nan])

    np.testing.assert_equal(Bands().label(rates), states("uummsss?"))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("s" + 9 * "u" + "m", "s" + 9 * "s" + "m"),
        ("s" + 10 * "u" + "m", "s" + 10 * "u" + "m"),
        ("uus?uusuu", "uus?uusuu"),
    ],
)
def test_only_an_unstable_run_known_to_be_under_ten_seconds_counts_as_stable(before, after):
    np.testing.assert_equal(ten_second_rule(states(before)), states(after))
