from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.errors import InputError
from ml.fire.data.examples import Example
from ml.fire.data.near_duplicates import has_near_duplicate
from ml.fire.data.splitting import SplitContext, split_examples
from ml.labels import Split
from ml.readers.images import fingerprint
from tests.samples import scene


def examples(count, copies=1, seed=0):
    """A quarter are fire. Copies differ from each other in two bits of their fingerprint."""
    prints = np.random.default_rng(seed).integers(-(2**63), 2**63 - 1, count).tolist()
    return [
        Example(
            path=Path(),
            key=f"{seed} {number} {copy}",
            name=f"{number}",
            is_fire=number % 4 == 0,
            fingerprint=bits ^ (1 << copy),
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
        len(splits) == 1 for splits in sides(examples(80, copies=3), lambda p: p.name).values()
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


def stills(numbers, *, fire, **fields):
    """One camera's stills. Their fingerprints differ in two bits at most."""
    return [
        Example(
            path=Path(),
            key=f"still {n}",
            is_fire=n in fire,
            fingerprint=0x5A5A_1234_ABCD_0F0F ^ (1 << n % 5),
            **{"name": f"yard/{n}.jpg"} | fields,
        )
        for n in numbers
    ]


class Trainings:
    """Divides a growing set again and again, and remembers what an installation would."""

    def __init__(self, pictures=(), **context):
        self.pictures, self.learnt, self.context = list(pictures), {}, context
        self.automatic = set()

    def train(self, *more):
        self.pictures += more
        context = SplitContext(automatic_sets=self.automatic, learnt=self.learnt, **self.context)
        self.division = split_examples(self.pictures, seed=0, context=context)
        placed = list(zip(self.pictures, self.division.splits, strict=True))
        given = {p.image_set for p in self.pictures if p.split is Split.TEST}
        self.automatic |= {p.image_set for p, at in placed if at is Split.TEST} - given
        self.learnt |= {p.key: p.fingerprint for p, at in placed if at not in (Split.TEST, None)}
        self.pictures = [replace(p, split=at if at is Split.TEST else None) for p, at in placed]
        return {split: [p for p, at in placed if at is split] for split in (*Split, None)}


def numbers(pictures):
    return sorted(int(picture.key.split()[1]) for picture in pictures)


def keys(pictures):
    return {picture.key for picture in pictures}


NOON = datetime(2026, 5, 1, 12, tzinfo=UTC)
CLOCKS = {
    "names": lambda n: {},
    "times in names": lambda n: {
        "name": f"{99 - n}_{NOON + timedelta(minutes=n):%Y%m%d_%H%M%S}.jpg"
    },
    "live": lambda n: {
        "name": "",
        "camera": "yard",
        "taken_at": NOON + timedelta(minutes=n),
        "fingerprint": n * 0x0123_4567_89AB_CDE,
    },
    "video": lambda n: {"name": "yard.mp4", "video": "yard", "offset_s": n},
}


@pytest.mark.parametrize("clock", CLOCKS.values(), ids=CLOCKS)
def test_a_camera_is_tested_on_the_end_of_each_class_though_its_fire_is_one_stretch(clock):
    camera = [replace(p, **clock(n)) for n, p in enumerate(stills(range(100), fire=range(30, 50)))]
    trainings = Trainings(np.random.default_rng(0).permutation(camera))

    first, again = trainings.train(), trainings.train()

    assert numbers(first[Split.TEST]) == [*range(46, 50), *range(84, 100)]
    assert numbers(first[Split.VALIDATION]) == [44, 45, *range(74, 84)]
    assert all(keys(again[split]) == keys(first[split]) for split in first)
    assert not trainings.division.leaked.any()


@pytest.mark.parametrize("image_set", [0, 1])
def test_a_cameras_later_labels_are_learnt_and_their_end_is_tested(image_set):
    trainings = Trainings(stills(range(100), fire=range(0, 100, 2)))
    trainings.train()

    after = trainings.train(*stills(range(100, 130), fire=range(100, 130, 2), image_set=image_set))

    assert numbers(after[Split.TEST]) == [*range(80, 100), *range(124, 130)]
    assert not after[None]


def test_a_still_from_within_the_tested_stretch_joins_it_and_a_copy_is_never_learnt():
    trainings = Trainings(stills([n for n in range(101) if n != 90], fire=range(30, 50)))
    trainings.train()
    copies = [*stills([95], fire=(), name="a copy.jpg"), *stills([96, 5], fire=(), image_set=1)]

    after = trainings.train(*stills([90], fire=()), *copies)

    assert {"still 90", "still 95", "still 96"} <= keys(after[Split.TEST])
    assert not keys(after[Split.TEST]) & keys(after[Split.TRAIN] + after[Split.VALIDATION])


def test_a_set_kept_for_testing_takes_only_its_own_stills_and_its_photographs_duplicates():
    kept = [*stills(range(95, 120), fire=()), *examples(2, copies=2)[1::2]]
    trainings = Trainings(
        [*stills(range(100), fire=range(50)), *examples(9)], kept_for_testing=kept
    )

    assert keys(trainings.train()[None]) == {
        "0 0 0",
        "0 1 0",
        *(f"still {n}" for n in range(95, 100)),
    }


def test_a_near_duplicate_of_a_test_photograph_is_not_learnt_from_another_set():
    trainings = Trainings(examples(40))
    tested = trainings.train()[Split.TEST][0]
    resized = replace(tested, key="resized", fingerprint=tested.fingerprint ^ 3, image_set=1)

    assert trainings.train(resized)[None] == [resized]


def test_a_chain_of_chance_matches_is_no_camera():
    chain = [replace(p, fingerprint=2 ** (2 * n) - 1) for n, p in enumerate(examples(25, seed=1))]

    division = split_examples([*chain, *examples(200)], seed=0)

    assert len(set(division.splits[:25])) == 1
    assert not division.by_time.any()


def test_the_test_split_grows_from_images_that_no_version_learnt():
    trainings = Trainings(examples(20))
    before = trainings.train()
    resized = [replace(p, key=f"{p.key} small") for p in before[Split.TRAIN]]

    after = trainings.train(*resized, *examples(2000, seed=1))

    assert len(before[Split.TEST]) == 4
    assert len(after[Split.TEST]) == pytest.approx(0.2 * 2033, abs=2)
    assert keys(after[Split.TEST]) & keys([*examples(20), *resized]) == keys(before[Split.TEST])


def test_a_test_split_that_is_far_too_small_takes_only_half_of_the_new_labels():
    trainings = Trainings(examples(20))
    trainings.train()
    trainings.learnt |= {p.key: p.fingerprint for p in examples(2000, seed=1)}

    after = trainings.train(*examples(2000, seed=1), *examples(40, seed=2))

    assert len(after[Split.TEST]) == 4 + 20


def test_a_users_test_split_stays_as_it_is_and_what_is_added_is_learnt():
    given = [replace(picture, split=Split.TEST) for picture in examples(4, seed=1)]
    camera = stills(range(50), fire=range(20))

    after = Trainings(given).train(*examples(200), *camera)

    assert after[Split.TEST] == given
    assert not after[None]


@pytest.mark.parametrize(("automatic", "tested"), [({0}, range(40, 50)), (set(), range(50))])
def test_a_whole_camera_leaves_the_test_split_unless_the_user_put_it_there(automatic, tested):
    camera = stills(range(50), fire=range(0, 50, 2), split=Split.TEST)
    trainings = Trainings([*camera, *examples(40)])
    trainings.automatic, trainings.learnt = automatic, {p.key: p.fingerprint for p in camera[:40]}

    after = trainings.train()

    assert numbers(p for p in after[Split.TEST] if "still" in p.key) == list(tested)


def test_a_class_of_one_picture_and_its_copies_is_refused():
    copies = [replace(p, key="the fire", fingerprint=1) if p.is_fire else p for p in examples(40)]

    with pytest.raises(InputError, match="copies of each other"):
        split_examples(copies, seed=0)
