"""A linear probe on DINOv2's patches, learnt from boxes. It finds what is small and faint.

SigLIP sees 14 patches each way, and a distant plume is lost in one of them. DINOv2 sees 32.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from ml.bundle import Arrays
from ml.device import Compute
from ml.feature_cache import FeatureCache
from ml.fire.data.preprocessing import Preprocessing
from ml.fire.data.transforms import square, to_input
from ml.fire.networks.dinov2 import WIDTH, Dinov2
from ml.fire.siglip.sources import ImageSource
from ml.readers.boxes import Edges
from ml.weights import digest, restore_weights

SIDE, GRID = 448, 32
PREPROCESSING = Preprocessing(side=SIDE)
PATCHES = np.dtype(("f2", (GRID * GRID, WIDTH)))

C = 0.01
BOX_WEIGHT, MAX_PATCH_WEIGHT = 24.0, 3.0
"""An image's boxed patches share BOX_WEIGHT, so that a few large boxes do not outweigh the rest."""
RANDOM_NEGATIVES, HARD_NEGATIVES = 16, 6
"""How many patches with nothing in them are taken from an image."""

Patches = NDArray[np.float16]
"""(n, GRID * GRID, WIDTH)."""
Floats = NDArray[np.float32]


@dataclass(frozen=True)
class PatchExtractor:
    weights: Arrays
    compute: Compute

    def cached(self, sources: Sequence[ImageSource], feature_cache: FeatureCache) -> Patches:
        """They take 0.8 MB an image, so the cache should be writable only for images that recur."""
        if feature_cache.folder:
            feature_cache = feature_cache.keyed_by(self._digest, self.compute.bfloat16)
        return feature_cache.get_or_compute(
            [source.key for source in sources],
            lambda missing: np.stack([self._extract(sources[n]) for n in missing]),
            PATCHES,
        )

    @cached_property
    def _network(self) -> Dinov2:
        return restore_weights(Dinov2(SIDE), self.weights).requires_grad_(False)

    @cached_property
    def _digest(self) -> str:
        return digest(self.weights)

    def _extract(self, source: ImageSource) -> Patches:
        image = to_input(square(source.read(SIDE), PREPROCESSING)[None], PREPROCESSING)
        # With gradients enabled, FusedBlock uses flash attention, which is faster at this size.
        with torch.enable_grad(), self.compute.autocast():
            return self._network.patches(image)[0].half().cpu().numpy()


@dataclass(frozen=True)
class PatchProbe:
    weights: Floats
    bias: Floats

    @classmethod
    def fit(cls, patches: Patches, coverage: Floats, rows: NDArray[np.intp], seed: int) -> Self:
        """Learn from these rows. `coverage` (n, GRID * GRID) is what `box_coverage` gives.

        A second round adds the patches that the first was most wrong about, in the plain images.
        """
        image, patch = np.nonzero(coverage[rows] >= 0.5)
        positives = patches[rows[image], patch]
        weights = np.minimum(BOX_WEIGHT / np.bincount(image)[image], MAX_PATCH_WEIGHT)
        chances = np.random.default_rng(seed).random(coverage[rows].shape)
        image, patch = np.nonzero((coverage[rows] == 0) & (chances < RANDOM_NEGATIVES / GRID**2))
        negatives = patches[rows[image], patch]
        first = cls._fit_patches(positives, weights, negatives)
        hard = [
            patches[row, np.argsort(first.log_odds(patches[row]))[-HARD_NEGATIVES:]]
            for row in rows
            if not coverage[row].any()
        ]
        return cls._fit_patches(positives, weights, np.concatenate([negatives, *hard]))

    @classmethod
    def _fit_patches(cls, positives: Patches, weights: Floats, negatives: Patches) -> Self:
        features = np.concatenate([positives, negatives], dtype=np.float32)
        fitted = LogisticRegression(C=C, max_iter=1000, tol=1e-3).fit(
            features,
            np.arange(len(features)) < len(positives),
            sample_weight=np.concatenate([weights, np.ones(len(negatives))]),
        )
        return cls(fitted.coef_[0].astype(np.float32), fitted.intercept_.astype(np.float32))

    def log_odds(self, patches: Patches) -> Floats:
        """For each patch of one image, (GRID * GRID, WIDTH)."""
        # NumPy converts float16 one value at a time, and torch many at once.
        return np.asarray(torch.from_numpy(patches).float().numpy() @ self.weights + self.bias)

    def heat(self, patches: Patches) -> Floats:
        return np.asarray(expit(self.log_odds(patches)).reshape(GRID, GRID))


def box_coverage(boxes: Sequence[Edges]) -> Floats:
    """(GRID * GRID,): how much of each patch a box covers, relative to its best-covered patch."""
    coverage, starts = np.zeros((GRID, GRID), np.float32), np.arange(GRID)
    for box in boxes:
        down, across = (
            (np.minimum(high * GRID, starts + 1) - np.maximum(low * GRID, starts)).clip(min=0)
            for low, high in ((box.top, box.bottom), (box.left, box.right))
        )
        covered = np.outer(down, across)
        np.maximum(coverage, covered / covered.max(), out=coverage)
    return coverage.ravel()
