"""Dividing labelled pictures into training, validation and test, without leaks.

Photographs are held out at random, each with its near-duplicates, and a short video as a whole.
A fixed camera or a long video is split by time: the latest pictures of each class are held out.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from ml.errors import InputError
from ml.fire.data.examples import MIN_PER_CLASS, ImageRecord, require_enough_images
from ml.fire.data.fixed_cameras import MIN_PICTURES, from_fixed_camera, members_by, time_order
from ml.fire.data.near_duplicates import duplicate_groups, has_near_duplicate, join_groups
from ml.labels import Split

Flags = NDArray[np.bool_]
Rows = NDArray[np.intp]

TEST_SHARE, VALIDATION_SHARE = 0.2, 0.15
MAX_HELD_OUT_SHARE = 2 * TEST_SHARE
"""A video with more than this share of a class is too long to be held out whole."""


@dataclass(frozen=True, kw_only=True)
class SplitContext:
    """What else the installation holds, besides the pictures that are to be divided."""

    own_set: int = 0
    """The model's own image set. Only fixed cameras give test images in the other sets."""
    automatic_sets: Collection[int] = ()
    """The sets whose test split an earlier training chose. Any other test split is the user's."""
    learnt: Mapping[str, int] = field(default_factory=dict)
    """The fingerprints, by key, of the pictures that versions were trained or validated on."""
    kept_for_testing: Sequence[ImageRecord] = ()
    """The pictures of the sets that no model may learn from."""
    tested_elsewhere: Sequence[ImageRecord] = ()
    """Any other pictures in a test split. They restrict what is learnt from the other sets."""
    unlabelled: Sequence[ImageRecord] = ()
    """Pictures that only help to recognise a fixed camera."""
    both_classes: bool = True
    """Whether the method needs images with fire and images without."""


@dataclass(frozen=True)
class Splits:
    splits: list[Split | None]
    """None for a picture that is left out, because it duplicates one that is held out."""
    leaked: Flags
    """(n,): true if held out, yet a near-duplicate of a training picture or from the same video."""
    by_time: Flags
    """(n,): true if it is from a fixed camera or a long video whose test images are its latest."""


def split_examples(
    examples: Sequence[ImageRecord], *, seed: int, context: SplitContext = SplitContext()
) -> Splits:
    """Keep the splits that the user gave, make those that are lacking, and grow the test split."""
    splitter = _Splitter(examples, context)
    splitter.release_whole_cameras()
    splitter.leave_out_duplicates()
    splitter.require_enough_images()
    splitter.grow_test_split()
    splitter.choose_validation_split(seed)
    return splitter.result()


class _Splitter:
    """The steps of a division. Each array has an element for each example."""

    def __init__(self, examples: Sequence[ImageRecord], context: SplitContext) -> None:
        self.examples, self.context = examples, context
        numbers: dict[str, int] = {}
        self.content = np.array([numbers.setdefault(e.key, len(numbers)) for e in examples], int)
        self.fingerprints = np.array([each.fingerprint for each in examples], np.int64)
        self.is_fire = np.array([each.is_fire for each in examples], bool)
        if not (context.both_classes or self.is_fire.any()):  # then smoke divides the classes
            self.is_fire = np.array([bool(each.smoke) for each in examples], bool)
        self.is_frame = np.array([bool(each.video) for each in examples], bool)
        self.image_set = np.array([each.image_set for each in examples], int)
        self.own = self.image_set == context.own_set
        self.learnt = np.array([each.key in context.learnt for each in examples], bool)
        given = np.array([each.split or "" for each in examples], str)
        self.unsplit, self.test = given == "", given == Split.TEST
        self.validation = self.own & (given == Split.VALIDATION)
        self.validation_given = bool(self.validation.any())
        self.left_out = np.zeros(len(examples), bool)
        self.automatic = np.isin(self.image_set, list(context.automatic_sets))
        self.may_grow = self.automatic | ~np.isin(self.image_set, self.image_set[self.test])
        self._find_scenes()

    @property
    def training(self) -> Flags:
        return np.asarray(~(self.test | self.validation | self.left_out))

    def _find_scenes(self) -> None:
        """Number the scenes, find those to split by time, and put their pictures in order."""
        context, count = self.context, len(self.examples)
        images = [
            *self.examples,
            *context.kept_for_testing,
            *context.tested_elsewhere,
            *context.unlabelled,
        ]
        groups = duplicate_groups([each.fingerprint for each in images])
        fixed = from_fixed_camera(images, groups)
        scenes = join_groups(groups, [each.footage for each in images])
        self.fixed, self.scene, self.by_time = fixed[:count], scenes[:count], np.zeros(count, bool)
        for members in members_by(scenes, where=fixed):
            # A video counts as one shot, so that a short clip from a tripod is still kept whole.
            shots = {images[number].video or images[number].key for number in members}
            if len(shots) >= MIN_PICTURES or any(images[number].camera for number in members):
                self.by_time |= self.scene == scenes[members[0]]
        for in_set in members_by(self.image_set, where=np.ones(count, bool)):
            most = MAX_HELD_OUT_SHARE * self._class_sizes(in_set)
            frames = self.is_frame & (self.image_set == self.image_set[in_set[0]])
            for rows in members_by(self.scene, where=frames):
                split_before = self.test[rows].any() and (self.learnt & ~self.test)[rows].any()
                self.by_time[rows] |= split_before or (self._class_sizes(rows) > most).any()
        timed, self.order = np.flatnonzero(self.by_time), np.arange(count)
        self.order[sorted(timed.tolist(), key=lambda n: time_order(self.examples[n]))] = timed

    def release_whole_cameras(self) -> None:
        """Start again with a camera that an earlier training moved whole into the test split."""
        for rows in members_by(self.image_set, self.scene, where=self.by_time & self.automatic):
            test, learnt = self.test[rows], self.learnt[rows]
            if not (learnt & ~test).any() and (learnt.any() or test.mean() > MAX_HELD_OUT_SHARE):
                self.test[rows[test]], self.unsplit[rows[test]] = False, True

    def leave_out_duplicates(self) -> None:
        """Nothing that duplicates a held-out picture is learnt, unless the user's split says so."""
        context, tested = self.context, self._records(self.test)
        self._leave_out(self.own, context.kept_for_testing)
        self._leave_out(self.own & self.unsplit, self._records(self.test & ~self.own))
        self._leave_out(~self.own, [*context.kept_for_testing, *context.tested_elsewhere, *tested])

        # A unit is what must stay on one side: a photograph's group, or a camera picture's copies.
        whole = ~self.by_time & ~self.left_out
        self.unit = len(self.examples) + self.content
        self.unit[whole] = duplicate_groups(
            self.fingerprints[whole].tolist(), [each.video for each in self._records(whole)]
        )
        joining = self.training & self.unsplit & self._shares_a_unit_with(self.test & self.own)
        self.test |= joining & self.own & ~self._shares_a_unit_with(self.learnt & ~self.test)
        self.left_out |= joining & ~self.test

    def _leave_out(self, among: Flags, held_out: Sequence[ImageRecord]) -> None:
        if not held_out or not (among := among & ~self.test).any():
            return
        long_videos = {each.video for each in self._records(self.by_time)} | {""}
        keys, videos = {each.key for each in held_out}, {each.video for each in held_out}
        videos -= long_videos
        photographs = [each for each in held_out if not each.footage or each.video in videos]
        candidates = self._records(among)
        near = has_near_duplicate(
            [each.fingerprint for each in candidates], [each.fingerprint for each in photographs]
        )
        copy = np.array([each.key in keys or each.video in videos for each in candidates])
        self.left_out[among] |= copy | (near & ~self.fixed[among])

    def require_enough_images(self) -> None:
        non_fire, fire = self._class_sizes(self.training | (self.test & self.automatic))
        require_enough_images(fire=fire, non_fire=non_fire, both_classes=self.context.both_classes)

    def grow_test_split(self) -> None:
        """Add pictures that no version has learnt from, until a fifth of each class is tested."""
        before, first = self.test.copy(), not (self.test & self.own).any()
        # A train folder gives test images only if the set has nothing else to give.
        only_folders = not (self.training & self.own & self.unsplit).any()
        movable = self.unsplit | (self.own & (first or only_folders))
        seen, unknown = self.learnt.copy(), ~(self.learnt | self.fixed | self.by_time)
        seen[unknown] = has_near_duplicate(
            self.fingerprints[unknown].tolist(), list(self.context.learnt.values())
        )
        free = self.training & self.may_grow & movable
        fresh = free & ~self._shares_a_unit_with(self.training & (seen | (self.own & ~free)))

        photographs = self.own & ~self.by_time
        pool, tested = photographs & self.training, self._class_sizes(photographs & self.test)
        wanted = np.ceil(TEST_SHARE * (self._class_sizes(pool) + tested)) - tested
        if not first:  # a split that is far too small must not swallow all the new labels
            wanted = np.minimum(wanted, self._class_sizes(pool & fresh) // 2)
        # The test split ignores the seed, so that every version is scored on the same pictures.
        self.test[self._random_units(pool, wanted, seed=0, allowed=fresh)] = True

        # A picture that is in several sets is placed by the first of them.
        first_set = self.image_set[np.unique(self.content, return_index=True)[1]][self.content]
        for rows in self._sequences(self.training | self.test):
            placed_here = first_set[rows] == self.image_set[rows]
            self.test[self._latest_unseen(rows, fresh[rows] & placed_here)] = True
        if first:
            self.test[self._lacking_classes(self.test, self.own, TEST_SHARE, prefer=fresh)] = True
        chosen = self.test & ~before
        copies = self.training & np.isin(self.content, self.content[chosen])
        self.test |= copies & self.own
        self.left_out |= copies & ~self.test
        self._leave_out(~self.own, self._records(chosen & self.own))

    def _latest_unseen(self, rows: Rows, fresh: Flags) -> Rows:
        """The new test pictures among one camera's pictures of one class, given in time order."""
        test, placed = self.test[rows], np.flatnonzero(~fresh)
        # A picture that is labelled later, between two test pictures, belongs with them.
        bounds = np.concatenate([[False], test[placed], [False]])
        gap = np.searchsorted(placed, np.arange(len(rows)))
        enclosed = fresh & bounds[gap] & bounds[gap + 1]
        last_learnt = np.flatnonzero(~fresh & ~test).max(initial=-1)
        later = np.flatnonzero(fresh & ~enclosed & (np.arange(len(rows)) > last_learnt))
        wanted = round(TEST_SHARE * len(rows)) - int((test | enclosed).sum())
        if test.any():
            wanted = min(wanted, int(fresh.sum()) // 2)
        return np.concatenate([rows[enclosed], _last(rows[later], wanted)])

    def choose_validation_split(self, seed: int) -> None:
        if self.validation_given:
            return
        pool = self.training & ~self.by_time
        wanted = np.ceil(VALIDATION_SHARE * self._class_sizes(pool))
        self.validation[self._random_units(pool, wanted, seed=seed, allowed=pool)] = True
        for rows in self._sequences(self.training):
            self.validation[_last(rows, round(VALIDATION_SHARE * len(rows)))] = True
        anywhere = np.ones_like(pool)
        lacking = self._lacking_classes(self.validation, anywhere, VALIDATION_SHARE, prefer=pool)
        self.validation[lacking] = True
        self.validation |= self.training & np.isin(self.content, self.content[self.validation])

    def result(self) -> Splits:
        training, held_out = self.training, self.test | self.validation
        sizes = self._class_sizes(training)
        if not (sizes.all() if self.context.both_classes else sizes.any()):
            raise InputError(
                "Nearly all the images of one class are copies of each other, so none is left to "
                "train on. Add different images of both classes."
            )
        # Pictures of one scene on both sides are what a split by time intends, and not a leak.
        ours = np.where(self.test, self.may_grow, not self.validation_given)
        suspect = held_out & ~(self.by_time & ours)
        leaked = np.zeros_like(training)
        leaked[suspect] = has_near_duplicate(
            self.fingerprints[suspect].tolist(), self.fingerprints[training].tolist()
        )
        videos = {each.video for each in self._records(training)} - {""}
        leaked[suspect] |= np.array([e.video in videos for e in self._records(suspect)], bool)
        choices = [None, Split.TRAIN, Split.VALIDATION, Split.TEST]
        numbers = np.select([training, self.validation, self.test], [1, 2, 3])
        return Splits([choices[n] for n in numbers.tolist()], leaked, self.by_time & self.may_grow)

    def _random_units(
        self, pool: Flags, wanted: NDArray[np.number], *, seed: int, allowed: Flags
    ) -> Rows:
        """Choose whole units of the pool, until about `wanted` of each class is taken."""
        units, which = np.unique(self.unit[pool], return_inverse=True)
        sizes = np.zeros((len(units), 2), dtype=int)
        np.add.at(sizes, (which, self.is_fire[pool].astype(int)), 1)
        order = np.random.default_rng(seed).permutation(len(units))
        order = order[np.isin(units[order], self.unit[pool & allowed])]
        room, chosen = wanted.clip(min=0).tolist(), []
        non_fire_spare, fire_spare = room
        for unit, (non_fire, fire) in zip(units[order], sizes[order].tolist(), strict=True):
            needed = (not non_fire or room[0] > 0) and (not fire or room[1] > 0)
            if needed and non_fire <= room[0] + non_fire_spare and fire <= room[1] + fire_spare:
                room = [room[0] - non_fire, room[1] - fire]
                chosen.append(unit)
        return np.flatnonzero(pool & np.isin(self.unit, chosen))

    def _lacking_classes(self, split: Flags, among: Flags, share: float, *, prefer: Flags) -> Rows:
        """The end of each class that gave nothing to a split, because it is one large group.

        Its end leaks least. The leak is reported.
        """
        ends = [np.empty(0, np.intp)]
        for label in np.flatnonzero(self._class_sizes(split & among) == 0):
            rows = np.flatnonzero(among & self.training & (self.is_fire == label))
            if len(rows) < MIN_PER_CLASS and not self.context.both_classes:
                continue  # so few are worth more for learning than for testing
            rows = rows[np.lexsort([self.order[rows], prefer[rows]])]
            ends.append(_last(rows, int(np.ceil(share * len(rows)))))
        return np.concatenate(ends)

    def _sequences(self, among: Flags) -> Iterator[Rows]:
        """For each set, scene and class that is split by time, its pictures in time order."""
        columns = self.image_set, self.scene, self.is_fire
        for rows in members_by(*columns, where=among & self.by_time):
            yield rows[np.argsort(self.order[rows])]

    def _shares_a_unit_with(self, others: Flags) -> Flags:
        return np.isin(self.unit, self.unit[others])

    def _class_sizes(self, rows: Flags | Rows) -> NDArray[np.intp]:
        """(2,): how many are not fire, and how many are."""
        return np.bincount(self.is_fire[rows], minlength=2)

    def _records(self, rows: Flags) -> list[ImageRecord]:
        return list(compress(self.examples, rows.tolist()))


def _last(rows: Rows, count: int) -> Rows:
    return rows[max(len(rows) - max(count, 0), 0) :]
