"""A 64-byte summary of what ResNet34 saw in an image, for finding others like it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


def embedding_hash(embedding: NDArray[np.float32]) -> bytes:
    """A bit for each of the 512 features: whether it is among this image's stronger half."""
    return np.packbits(embedding > np.median(embedding)).tobytes()


class HammingIndex:
    """Likenesses from one network. Those of another version cannot be compared with them."""

    def __init__(self, hashes: Sequence[bytes]) -> None:
        self._bits = np.frombuffer(b"".join(hashes), np.uint64).reshape(-1, 8)

    def nearest(self, to: bytes, count: int) -> list[int]:
        """Places in the album, the most alike first."""
        differing = np.bitwise_count(self._bits ^ np.frombuffer(to, np.uint64)).sum(axis=1)
        return list(map(int, np.argsort(differing, kind="stable")[:count]))
