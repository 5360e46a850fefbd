"""Finding near-duplicate pictures by the Hamming distance between their 64-bit fingerprints."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ml.readers.images import MAX_HAMMING_DISTANCE

SLICE_BITS = 13
MAX_PAIRS = 2_000_000
SEARCH_SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")


def duplicate_groups(fingerprints: Sequence[int], videos: Sequence[str] = ()) -> NDArray[np.intp]:
    """(n,): a group number per picture. Near-duplicates, and frames of one video, share one."""
    distinct, which = np.unique(np.asarray(fingerprints, np.int64), return_inverse=True)
    groups = np.arange(len(distinct))
    for rows, columns in _near_pairs(distinct, distinct):
        groups = _merge(groups, rows, columns)
    return join_groups(groups[which], videos)


def join_groups(groups: NDArray[np.intp], videos: Sequence[str]) -> NDArray[np.intp]:
    """Merge the groups that hold frames of one video."""
    first_frames: dict[str, int] = {}
    frames = [number for number, video in enumerate(videos) if video]
    firsts = [first_frames.setdefault(videos[number], number) for number in frames]
    return _merge(groups, np.array(frames, np.intp), np.array(firsts, np.intp))


def has_near_duplicate(fingerprints: Sequence[int], others: Sequence[int]) -> NDArray[np.bool_]:
    """For each fingerprint, whether one of `others` is a near-duplicate of it."""
    distinct, which = np.unique(np.asarray(fingerprints, np.int64), return_inverse=True)
    near = np.zeros(len(distinct), dtype=bool)
    for rows, _ in _near_pairs(distinct, np.unique(np.asarray(others, np.int64))):
        near[rows] = True
    return near[which]


def _near_pairs(
    these: NDArray[np.int64], those: NDArray[np.int64]
) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp]]]:
    """Yield the indices of pairs within MAX_HAMMING_DISTANCE of each other, by multi-index hashing.

    Hashes that differ in at most four bits are equal in at least one of five slices, so only pairs
    that share a slice are compared.
    """
    ours, theirs = these.view(np.uint64), those.view(np.uint64)
    for shift in range(0, 64, SLICE_BITS):
        our_keys, their_keys = ((each >> shift) % 2**SLICE_BITS for each in (ours, theirs))
        order = np.argsort(their_keys)
        begins, ends = (np.searchsorted(their_keys[order], our_keys, side) for side in SEARCH_SIDES)
        # Compare in chunks to bound memory, since frames of one scene share most of their slices.
        for part in np.array_split(np.arange(len(ours)), (ends - begins).sum() // MAX_PAIRS + 1):
            counts = ends[part] - begins[part]
            rows = np.repeat(part, counts)
            columns = order[np.arange(len(rows)) + np.repeat(ends[part] - counts.cumsum(), counts)]
            near = np.bitwise_count(ours[rows] ^ theirs[columns]) <= MAX_HAMMING_DISTANCE
            yield rows[near], columns[near]


def _merge(
    groups: NDArray[np.intp], these: NDArray[np.intp], those: NDArray[np.intp]
) -> NDArray[np.intp]:
    if not (apart := groups[these] != groups[those]).any():
        return groups
    # These take 12 MB, which the web server does without until it plans a retraining.
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = (np.ones(apart.sum(), dtype=bool), (groups[these[apart]], groups[those[apart]]))
    _, merged = connected_components(coo_array(links, shape=(len(groups),) * 2), directed=False)
    return np.asarray(merged[groups], dtype=np.intp)
