import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ml.burner.evaluation.same_footage import FootageSet, Place, Position, intervals


def filmed(start_s, duration_s, source="F3"):
    return Place({source: Position(start_s)}, duration_s)


@given(st.lists(st.tuples(st.integers(8630, 8650), st.integers(1, 9)), max_size=6))
def test_taking_each_new_second_takes_the_union_once(recordings):
    """The starts lie on both sides of midnight, where the index changes bucket."""
    taken, seconds = FootageSet(), []
    for start, length in ((10 * start, 10 * length) for start, length in recordings):
        repeated = taken.covers(filmed(start, length), length)
        seconds += (start + np.flatnonzero(~repeated)).tolist()
        taken.include(filmed(start, length), left_out=intervals(repeated))

    union = {at for start, length in recordings for at in range(10 * start, 10 * (start + length))}
    assert sorted(seconds) == sorted(union)


def test_consecutive_files_with_rounded_starts_and_other_burners_are_other_footage():
    first = FootageSet()
    first.include(filmed(0, 601.5))

    assert not first.covers(filmed(600, 600), 600).any()
    assert not first.covers(filmed(0, 600, "F4"), 600).any()
    assert first.covers(filmed(590, 600), 600).sum() == 12


def test_a_copy_with_a_corrected_frame_rate_is_matched_frame_for_frame():
    first_half = FootageSet()
    first_half.include(Place.of_file("abc", 100), left_out=[(50, 100)])

    slowed = Place.of_file("abc", 200, time_scale=2)

    assert intervals(first_half.covers(slowed, 200)) == [(0, 100)]
