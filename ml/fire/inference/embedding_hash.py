"""A 64-byte binary hash of an image's embedding, for similarity search."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

BITS = 512


def embedding_hash(embedding: NDArray[np.float32]) -> bytes:
    """A bit for each of the first BITS features: whether it is above their median."""
    return np.packbits(embedding[:BITS] > np.median(embedding[:BITS])).tobytes()


class HammingIndex:
    """Nearest-neighbour search by Hamming distance. All hashes must come from one model version."""

    def __init__(self, hashes: Sequence[bytes]) -> None:
        self._bits = np.frombuffer(b"".join(hashes), np.uint64).reshape(-1, 8)

    def distances(self, to: bytes) -> NDArray[np.uint64]:
        """(n,): in how many bits each hash differs from this one."""
        return np.asarray(np.bitwise_count(self._bits ^ np.frombuffer(to, np.uint64)).sum(axis=1))

    def nearest(self, to: bytes, count: int) -> list[int]:
        """The indices of the `count` nearest hashes, nearest first."""
        return list(map(int, np.argsort(self.distances(to), kind="stable")[:count]))
