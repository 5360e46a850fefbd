"""The second opinion: a linear classifier on frozen DINOv2 features."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from ml.fire.dino import Dino
from ml.fire.examples import Example, in_batches
from ml.fire.transforms import SIDE, to_input
from ml.progress import Report

Floats = NDArray[np.float32]

RESTRAINT = 0.003
"""scikit-learn's C. Looser fits did as well on home scenes, and far worse on others."""


@dataclass(frozen=True)
class Opinion:
    network: Dino
    weights: Floats
    bias: Floats

    @classmethod
    def learn(cls, network: Dino, features: Floats, is_fire: NDArray[np.bool_]) -> Self:
        fitted = LogisticRegression(C=RESTRAINT, class_weight="balanced", max_iter=1000)
        fitted.fit(features, is_fire)
        return cls(
            network, fitted.coef_[0].astype(np.float32), fitted.intercept_.astype(np.float32)
        )

    def of_features(self, features: Floats) -> Floats:
        """The log odds of fire."""
        return features @ self.weights + self.bias

    def of_images(self, images: torch.Tensor) -> Floats:
        return self.of_features(self.network(images).cpu().numpy())


@torch.inference_mode()
def dino_features(
    network: Dino, examples: Sequence[Example], cache: Path | None, progress: Report
) -> Floats:
    """(n, 768). The network is frozen, so an image's features are kept in `cache` for good."""
    found = {
        example.key: np.load(path)
        for example in examples
        if cache and (path := cache / f"{example.key}.npy").exists()
    }
    missing = [example for example in examples if example.key not in found]
    for batch in in_batches(missing, "Asking DINOv2 about each image", progress):
        features = network(to_input([example.read(SIDE) for example in batch])).cpu().numpy()
        new = {example.key: row for example, row in zip(batch, features, strict=True)}
        if cache:
            _keep(new, cache)
        found |= new
    return np.stack([found[example.key] for example in examples])


def _keep(features: dict[str, Floats], cache: Path) -> None:
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        unfinished = Path(scratch, "features.npy")
        for key, row in features.items():
            np.save(unfinished, row)
            unfinished.replace(cache / f"{key}.npy")
