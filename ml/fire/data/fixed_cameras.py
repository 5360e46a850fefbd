"""Recognising the pictures of a fixed camera, and putting them in order of time.

A fingerprint describes the whole picture, so a small flame barely changes it. Among a fixed
camera's pictures, matching fingerprints therefore mean the same scene, not the same picture.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC

import numpy as np
from numpy.typing import NDArray

from ml.fire.data.examples import ImageRecord
from ml.readers.images import MAX_HAMMING_DISTANCE
from ml.readers.start_time import start_in_name

MIN_PICTURES = 10
"""A picture of a fixed camera matches at least this many different pictures, itself included."""
MAX_PROBES = 64
NUMBER = re.compile(r"(\d{1,18})")


def from_fixed_camera(images: Sequence[ImageRecord], groups: NDArray[np.intp]) -> NDArray[np.bool_]:
    """(n,): whether it was kept from a live camera, or its near-duplicates are a camera's pictures.

    A group's size does not settle this. In a large set, chance matches link unrelated photographs
    into a long chain, but each of those matches only a few others.
    """
    fixed = np.array([bool(image.camera) for image in images], dtype=bool)
    large = np.bincount(groups)[groups] >= MIN_PICTURES
    for members in members_by(groups, where=large):
        distinct = {images[number].key: images[number].fingerprint for number in members}
        fingerprints = np.sort(np.array(list(distinct.values()), np.int64)).view(np.uint64)
        probes = fingerprints[:: len(fingerprints) // MAX_PROBES + 1, np.newaxis]
        matches = (np.bitwise_count(probes ^ fingerprints) <= MAX_HAMMING_DISTANCE).sum(axis=1)
        fixed[members] |= np.median(matches) >= MIN_PICTURES
    return fixed


def members_by(
    *columns: NDArray[np.generic], where: NDArray[np.bool_]
) -> Iterator[NDArray[np.intp]]:
    """Among the rows `where`, yield the indices of those that agree in every column."""
    if len(rows := np.flatnonzero(where)):
        table = np.array([column[rows] for column in columns])
        order = np.lexsort(table)
        yield from np.split(rows[order], np.flatnonzero(np.diff(table[:, order]).any(axis=0)) + 1)


def time_order(image: ImageRecord) -> tuple[float, list[str | int], float]:
    """A sort key: when it was taken, or else its name with 9.jpg before 10.jpg, then its offset."""
    offset_s = image.offset_s or 0
    if start := image.taken_at or start_in_name(image.name, UTC):
        return start.timestamp() + offset_s, [], offset_s
    parts = NUMBER.split(image.name)
    return np.inf, [int(part) if n % 2 else part for n, part in enumerate(parts)], offset_s
