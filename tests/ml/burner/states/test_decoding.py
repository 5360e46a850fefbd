from itertools import pairwise, product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ml.burner.states.decoding import CausalDecoder, transitions_over, viterbi


@st.composite
def chains(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    states, length = draw(st.integers(1, 3)), draw(st.integers(1, 6))
    return rng.dirichlet(np.ones(states), states), rng.uniform(0.001, 1, (length, states))


def every_path(transitions, evidence):
    """Each sequence of states, and its probability."""
    paths = np.array(list(product(range(len(transitions)), repeat=len(evidence))))
    chances = np.array(
        [
            np.prod([transitions[step] for step in pairwise(path)])
            * np.prod(evidence[range(len(path)), path])
            for path in paths
        ]
    )
    return paths, chances / chances.sum()


@given(chains())
def test_the_filter_sums_over_every_path_so_far(chain):
    transitions, evidence = chain
    decoder = CausalDecoder(transitions)

    for second, row in enumerate(evidence):
        paths, chances = every_path(transitions, evidence[: second + 1])
        np.testing.assert_allclose(
            np.exp(decoder.step(np.log(row))), np.bincount(paths[:, -1], chances)
        )


@given(chains())
def test_equation_17_ends_the_likeliest_path_so_far(chain):
    transitions, evidence = chain
    decoder = CausalDecoder(transitions, best_path=True)

    for second, row in enumerate(evidence):
        paths, chances = every_path(transitions, evidence[: second + 1])
        assert decoder.step(np.log(row)).argmax() == paths[chances.argmax(), -1]


@given(chains())
def test_hindsight_finds_the_likeliest_whole_path(chain):
    transitions, evidence = chain
    paths, chances = every_path(transitions, evidence)

    path, probabilities = viterbi(transitions, np.log(evidence))

    assert path.tolist() == paths[chances.argmax()].tolist()
    np.testing.assert_allclose(probabilities, [np.bincount(column, chances) for column in paths.T])


def test_a_longer_window_takes_more_steps_of_the_chain():
    one = np.array([[0.9, 0.1], [0.2, 0.8]])

    np.testing.assert_allclose(transitions_over(one, 2), [[0.83, 0.17], [0.34, 0.66]])
    np.testing.assert_allclose(transitions_over(one, 0.5), [[0.95, 0.05], [0.1, 0.9]])
