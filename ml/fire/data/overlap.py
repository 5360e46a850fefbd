"""What a set of images shares with the images that a model was trained on."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from ml.fire.data.examples import ImageRecord
from ml.fire.data.fixed_cameras import from_fixed_camera
from ml.fire.data.near_duplicates import duplicate_groups, has_near_duplicate
from ml.labels import Split


class Overlap(NamedTuple):
    trained_on: bool
    """It is a training or validation image, or a near-duplicate of such a photograph."""
    same_scene: bool
    """It is not, but it comes from a fixed camera or a video that gave training images."""


def overlaps(images: Sequence[ImageRecord], samples: Sequence[ImageRecord]) -> list[Overlap]:
    """`samples` are the model's training, validation and test images, each with its split."""
    both, count = [*images, *samples], len(images)
    groups = duplicate_groups([each.fingerprint for each in both])
    fixed = from_fixed_camera(both, groups)[:count]
    is_training = np.array([sample.split != Split.TEST for sample in samples], dtype=bool)
    training = list(compress(samples, is_training))
    keys, footage = {each.key for each in training}, {each.footage for each in training} - {""}

    copy = np.array([image.key in keys for image in images], dtype=bool)
    near = has_near_duplicate(
        [image.fingerprint for image in images], [each.fingerprint for each in training]
    )
    scene = np.array([image.footage in footage for image in images], dtype=bool)
    scene |= fixed & np.isin(groups[:count], groups[count:][is_training])
    trained_on = copy | (near & ~scene)
    return list(map(Overlap, trained_on.tolist(), (scene & ~trained_on).tolist()))
