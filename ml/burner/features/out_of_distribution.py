"""Out-of-distribution detection by PCA reconstruction error, as for a dirty or moved camera."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

THUMBNAIL_SIDE = 32
COMPONENTS = 20
LIMIT_FACTOR = 2.0
"""The limit is at least this multiple of the training pictures' 99th-percentile distance."""
DAILY_VARIATION = 0.2
"""Light and soot change a picture by up to this share of its contrast from day to day."""

Thumbnails = NDArray[np.float32]
"""(n, THUMBNAIL_SIDE, THUMBNAIL_SIDE, 3), in grey levels from 0 to 255."""


@dataclass(frozen=True)
class OutOfDistributionDetector:
    """A PCA model of the training thumbnails, and a limit on the reconstruction error."""

    centre: NDArray[np.float32]
    components: NDArray[np.float32]
    bounds: NDArray[np.float32]
    """(2, components): the minimum and maximum score of each component in training."""
    limit: NDArray[np.float32]

    @classmethod
    def fit(cls, pictures: Thumbnails) -> Self:
        from sklearn.decomposition import PCA  # classifying need not load scikit-learn

        flat = pictures.reshape(len(pictures), -1)
        pca = PCA(min(COMPONENTS, len(flat) // 4), svd_solver="randomized", random_state=0)
        scores = pca.fit_transform(flat)
        bounds = np.stack([scores.min(axis=0), scores.max(axis=0)])
        unlimited = cls(pca.mean_, pca.components_, bounds, np.array(np.inf, np.float32))
        contrast = np.sqrt(pictures.var(axis=(1, 2)).mean())
        limit = max(
            LIMIT_FACTOR * np.quantile(unlimited.distance(pictures), 0.99),
            DAILY_VARIATION * contrast,
        )
        return cls(pca.mean_, pca.components_, bounds, np.array(limit, np.float32))

    @property
    def side(self) -> int:
        """The width and height of the training thumbnails, in pixels."""
        return math.isqrt(len(self.centre) // 3)

    def distance(self, pictures: Thumbnails) -> NDArray[np.float32]:
        """(n,): the RMS reconstruction error in grey levels, with scores clipped to `bounds`."""
        centred = pictures.reshape(len(pictures), -1) - self.centre
        nearest = np.clip(centred @ self.components.T, *self.bounds) @ self.components
        return np.asarray(np.sqrt(((centred - nearest) ** 2).mean(axis=1)))

    def is_out_of_distribution(self, pictures: Thumbnails) -> NDArray[np.bool_]:
        return self.distance(pictures) > self.limit
