from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.errors import InputError
from ml.fire.data.examples import Example
from ml.fire.data.near_duplicates import has_near_duplicate
from ml.fire.data.splitting import split_examples
from ml.labels import Split
from ml.readers.images import fingerprint
from tests.samples import scene


def examples(count, copies=1, seed=0):
    """A quarter are fire. Copies differ from each other in two bits of their fingerprint."""
    prints = np.random.default_rng(seed).integers(-(2**63), 2**63 - 1, count).tolist()
    return [
        Example(
            path=Path(), key=f"{number}", is_fire=number % 4 == 0, fingerprint=bits ^ (1 << copy)
        )
        for number, bits in enumerate(prints)
        for copy in range(copies)
    ]


def sides(pictures, key):
    found = {}
    for picture, split in zip(pictures, split_examples(pictures, seed=0).splits, strict=True):
        found.setdefault(key(picture), set()).add(split)
    return found


def test_a_resized_copy_is_a_near_duplicate_and_another_scene_is_not():
    picture = scene(0, fire=True)
    candidates = [picture.resize((90, 70)), scene(1, fire=True)]

    assert has_near_duplicate(
        list(map(fingerprint, candidates)), [fingerprint(picture)]
    ).tolist() == [
        True,
        False,
    ]


def test_near_duplicates_stay_on_one_side():
    assert all(
        len(splits) == 1 for splits in sides(examples(80, copies=3), lambda p: p.key).values()
    )


def test_frames_of_one_video_stay_on_one_side():
    frames = [replace(picture, video=f"clip{n % 40}") for n, picture in enumerate(examples(400))]

    assert all(len(splits) == 1 for splits in sides(frames, lambda p: p.video).values())


def test_each_class_gives_its_share_to_each_split():
    pictures = examples(400)

    counts = Counter(
        zip(split_examples(pictures, seed=0).splits, (p.is_fire for p in pictures), strict=True)
    )

    assert [counts[split, True] for split in Split] == [68, 12, 20]
    assert [counts[split, False] for split in Split] == [204, 36, 60]


def test_the_test_split_is_the_same_for_every_seed():
    one, other = (split_examples(examples(100), seed=seed).splits for seed in (1, 2))

    assert one != other
    assert [split is Split.TEST for split in one] == [split is Split.TEST for split in other]


def test_a_sets_own_test_folder_is_kept_and_its_leaks_are_reported():
    training = [replace(picture, split=Split.TRAIN) for picture in examples(40)]
    test = [replace(p, split=Split.TEST) for p in (*examples(3, seed=1), *training)]

    division = split_examples(training + test, seed=0)

    assert division.splits[40:] == [Split.TEST] * 43
    assert Split.TEST not in division.splits[:40]
    assert division.leaked[40:].tolist() == [False] * 3 + [
        s is Split.TRAIN for s in division.splits[:40]
    ]


def test_a_class_that_is_one_long_video_is_cut_at_its_end():
    frames = [
        replace(picture, video="the fire") if picture.is_fire else picture
        for picture in examples(100)
    ]

    splits = [
        s for s, p in zip(split_examples(frames, seed=0).splits, frames, strict=True) if p.is_fire
    ]

    assert splits == [Split.TRAIN] * 17 + [Split.VALIDATION] * 3 + [Split.TEST] * 5


@pytest.mark.parametrize(
    ("count", "message"), [(0, "no labelled images"), (9, "has 3 of fire and 6 without")]
)
def test_too_few_images_are_refused(count, message):
    with pytest.raises(InputError, match=message):
        split_examples(examples(count), seed=0)


def test_a_frame_labelled_later_joins_its_videos_frames_in_the_test_split():
    tested, later = (replace(picture, video="yard") for picture in examples(2, seed=1))

    division = split_examples([*examples(40), replace(tested, split=Split.TEST), later], seed=0)

    assert division.splits[-1] is Split.TEST


@given(st.lists(st.sets(st.integers(0, 63), max_size=7), min_size=1))
def test_near_means_within_four_bits_wherever_they_lie(flips):
    changed = np.array([sum(1 << bit for bit in bits) for bits in flips], np.uint64).view(np.int64)

    assert has_near_duplicate((changed ^ -12345).tolist(), [-12345]).tolist() == [
        len(bits) <= 4 for bits in flips
    ]
