"""Running SigLIP's image tower, through the feature cache."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray

from ml.bundle import Arrays
from ml.device import Compute
from ml.feature_cache import FeatureCache
from ml.fire.data.examples import batches
from ml.fire.data.preprocessing import Preprocessing
from ml.fire.data.transforms import Squares, to_input
from ml.fire.networks.siglip import GRID, SIDE, WIDTH, ImageTower
from ml.fire.siglip.patch_selection import select_patches
from ml.labels import Hazard
from ml.weights import digest

ALL_PATCHES = GRID * GRID
PREPROCESSING = Preprocessing(side=SIDE, mean=(0.5,) * 3, deviation=(0.5,) * 3)
FEATURES = np.dtype([("embedding", "f4", WIDTH), ("heat", "f4", (len(Hazard), GRID, GRID))])
"""`heat` is each patch's contribution to each hazard. It is 0 for a patch that was not read."""

Features = NDArray[np.void]


@dataclass(frozen=True)
class FeatureExtractor:
    weights: Arrays
    directions: NDArray[np.float32]
    """See `ZeroShotClassifier.directions`."""
    compute: Compute

    def extract(self, squares: Squares, patches: int) -> Features:
        """Features from this many of each image's patches."""
        parts = [self._extract(np.stack(some), patches) for some in batches(list(squares))]
        return np.concatenate([np.empty(0, FEATURES), *parts])

    def cached(
        self,
        keys: Sequence[str],
        read: Callable[[list[int]], Squares],
        patches: int,
        feature_cache: FeatureCache,
    ) -> Features:
        """`read` is given the indices of the keys that are not in the cache."""
        if feature_cache.folder:
            feature_cache = feature_cache.keyed_by(self._digest, self.compute.bfloat16, patches)
        return feature_cache.get_or_compute(
            keys, lambda missing: self.extract(read(missing), patches), FEATURES
        )

    @cached_property
    def _tower(self) -> ImageTower:
        return ImageTower.from_weights(self.weights, self.compute)

    @cached_property
    def _digest(self) -> str:
        return digest(self.weights | {"directions": self.directions})

    def _extract(self, squares: Squares, count: int) -> Features:
        images = to_input(squares, PREPROCESSING)
        patches = select_patches(images, count)
        with torch.no_grad():
            tokens = self._tower.tokens(images, patches)
        with torch.enable_grad():
            embeddings = self._tower.pool(tokens.requires_grad_())
            evidence = (embeddings @ embeddings.new_tensor(self.directions.T)).sum(dim=0)
            gradients = [
                torch.autograd.grad(each, tokens, retain_graph=True)[0] for each in evidence
            ]
        # Gradient times input, at the encoder's output, so only the pooling is differentiated.
        contributions = torch.stack(
            [(each * tokens.detach()).float().sum(dim=2) for each in gradients], dim=1
        )
        heat = contributions.new_zeros(len(images), len(Hazard), ALL_PATCHES)
        heat.scatter_(2, patches[:, None].expand_as(contributions), contributions)
        rows = np.empty(len(images), FEATURES)
        rows["embedding"] = embeddings.detach().cpu().numpy()
        rows["heat"] = heat.view(len(images), -1, GRID, GRID).cpu().numpy()
        return rows
