"""Finding near-duplicate pictures by their fingerprints."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

NEAR_BITS = 4
"""Fingerprints that differ in no more than this many of their 64 bits show the same picture."""
BLOCK = 128


def duplicate_groups(fingerprints: Sequence[int], videos: Sequence[str]) -> NDArray[np.intp]:
    """Number pictures so that near-duplicates, and frames of one video, share a number."""
    distinct, which = np.unique(np.asarray(fingerprints, np.int64), return_inverse=True)
    groups = np.arange(len(distinct))
    for rows, columns in _near_pairs(distinct, distinct):
        groups = _merge(groups, rows, columns)
    first_frames: dict[str, int] = {}
    frames = [number for number, video in enumerate(videos) if video]
    firsts = [first_frames.setdefault(videos[number], number) for number in frames]
    return _merge(groups, which[frames], which[firsts])[which]


def near_any(fingerprints: Sequence[int], others: Sequence[int]) -> NDArray[np.bool_]:
    """For each fingerprint, whether one of `others` is a near-duplicate of it."""
    near = np.zeros(len(fingerprints), dtype=bool)
    for rows, _ in _near_pairs(np.asarray(fingerprints, np.int64), np.asarray(others, np.int64)):
        near[rows] = True
    return near


def _near_pairs(
    these: NDArray[np.int64], those: NDArray[np.int64]
) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp]]]:
    for start in range(0, len(these), BLOCK):
        differing = (these[start : start + BLOCK, None] ^ those).view(np.uint64)
        rows, columns = np.nonzero(np.bitwise_count(differing) <= NEAR_BITS)
        yield rows + start, columns


def _merge(
    groups: NDArray[np.intp], these: NDArray[np.intp], those: NDArray[np.intp]
) -> NDArray[np.intp]:
    links = (np.ones(len(these), dtype=bool), (groups[these], groups[those]))
    _, merged = connected_components(coo_array(links, shape=(len(groups),) * 2), directed=False)
    return np.asarray(merged[groups], dtype=np.intp)
