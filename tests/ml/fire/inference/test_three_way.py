from ml.fire.inference.three_way import Thresholds, partition


def test_a_probability_equal_to_alpha_falls_in_the_boundary_domain():
    domains = partition([0.91, 0.9, 0.5, 0.1, 0.09], Thresholds.at(0.9))

    assert domains.tolist() == ["positive", "boundary", "boundary", "boundary", "negative"]
