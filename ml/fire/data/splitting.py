"""Dividing labelled pictures into training, validation and test, without leaks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ml.fire.data.examples import Example, require_enough_images
from ml.fire.data.near_duplicates import duplicate_groups, has_near_duplicate
from ml.labels import Split

HELD_OUT_SHARES = {Split.TEST: 0.2, Split.VALIDATION: 0.15}


@dataclass(frozen=True)
class Splits:
    splits: list[Split]
    leaked: NDArray[np.bool_]
    """(n,): true if held out, yet a near-duplicate of a training picture or from the same video."""


def split_examples(examples: Sequence[Example], *, seed: int) -> Splits:
    """Keep the splits that the set came with, and make those that it lacks."""
    is_fire = np.array([example.is_fire for example in examples], dtype=bool)
    splits = np.array([example.split or Split.TRAIN for example in examples], dtype=object)
    fingerprints = np.array([example.fingerprint for example in examples], dtype=np.int64)
    videos = np.array([example.video for example in examples], dtype=str)
    groups = duplicate_groups(fingerprints.tolist(), videos.tolist())
    # A picture with no split joins the test split if a near-duplicate of it is there.
    unplaced = np.array([example.split is None for example in examples], dtype=bool)
    splits[unplaced & np.isin(groups, groups[splits == Split.TEST])] = Split.TEST
    training_labels = is_fire[splits == Split.TRAIN]
    require_enough_images(fire=int(training_labels.sum()), non_fire=int((~training_labels).sum()))
    # The test split ignores the seed, so that every version is scored on the same pictures.
    for split, split_seed in ((Split.TEST, 0), (Split.VALIDATION, seed)):
        if not (splits == split).any():
            pool = np.flatnonzero(splits == Split.TRAIN)
            held = _hold_out(
                groups[pool],
                is_fire[pool],
                HELD_OUT_SHARES[split],
                np.random.default_rng(split_seed),
            )
            splits[pool[held]] = split
    training = splits == Split.TRAIN
    leaked = ~training & (videos != "") & np.isin(videos, videos[training])
    leaked[~training] |= has_near_duplicate(
        fingerprints[~training].tolist(), fingerprints[training].tolist()
    )
    return Splits([Split(split) for split in splits], leaked)


def _hold_out(
    groups: NDArray[np.intp], is_fire: NDArray[np.bool_], share: float, rng: np.random.Generator
) -> NDArray[np.bool_]:
    """Choose whole groups until about `share` of each class is taken."""
    sizes = np.zeros((groups.max() + 1, 2), dtype=int)
    np.add.at(sizes, (groups, is_fire.astype(int)), 1)
    wanted = np.ceil(share * sizes.sum(axis=0))
    taken, chosen = np.zeros(2), []
    for group in rng.permutation(np.unique(groups)):
        size = sizes[group]
        if (taken < wanted)[size > 0].all() and (taken + size <= 2 * wanted).all():
            taken += size
            chosen.append(group)
    held = np.isin(groups, chosen)
    for label in np.flatnonzero(taken == 0):
        # The class is one large group, such as a video. Hold out its end, which leaks least. The
        # leak is reported.
        held[np.flatnonzero(is_fire == label)[-int(wanted[label]) :]] = True
    return held
