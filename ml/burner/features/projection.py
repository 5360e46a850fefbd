"""The kinds of feature, and the linear projections that turn them into the HMM's observations."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import block_diag

from ml.bundle import Arrays
from ml.burner.array_types import Floats
from ml.burner.features.autoencoder import Encoder
from ml.burner.features.handcrafted import handcrafted_features
from ml.burner.features.seconds import FLICKER_SIDE, Seconds, thumbnails


class FeatureKind(StrEnum):
    LATENT = "latent"
    THUMBNAIL = "thumbnail"
    FLICKER = "flicker"
    FREQUENCY = "frequency"
    HANDCRAFTED = "handcrafted"

    def of(self, seconds: Seconds, encoder: Encoder | None) -> NDArray[np.float32]:
        """(n, k): this kind of feature, for each second."""
        match self:
            case FeatureKind.LATENT:
                assert encoder is not None
                return encoder.encode(seconds["mean"])
            case FeatureKind.THUMBNAIL:
                return thumbnails(seconds, FLICKER_SIDE).reshape(len(seconds), -1)
            case FeatureKind.FLICKER:
                return seconds["deviation"].reshape(len(seconds), -1).astype(np.float32)
            case FeatureKind.FREQUENCY:
                return np.array(seconds["frequency_hz"][:, None])
            case FeatureKind.HANDCRAFTED:
                return np.stack([handcrafted_features(mean) for mean in seconds["mean"]])


Features = dict[FeatureKind, NDArray[np.float32]]


@dataclass(frozen=True)
class Projection:
    """Concatenates features, centres them, and maps them linearly to observations (n, k)."""

    feature_kinds: tuple[FeatureKind, ...]
    centre: Floats
    matrix: Floats

    def __call__(self, features: Features) -> Floats:
        raw = np.hstack([features[kind] for kind in self.feature_kinds])
        return np.asarray((raw - self.centre) @ self.matrix)

    def __add__(self, other: Self) -> Self:
        """A projection whose output is the two outputs concatenated."""
        return type(self)(
            self.feature_kinds + other.feature_kinds,
            np.concatenate([self.centre, other.centre]),
            block_diag(self.matrix, other.matrix),
        )

    def first(self, count: int) -> Self:
        return type(self)(self.feature_kinds, self.centre, self.matrix[:, :count])

    def with_lda(self, features: Features, states: NDArray[np.integer]) -> Self:
        """This projection followed by linear discriminant analysis of `states`, with shrinkage."""
        from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

        analysis = LinearDiscriminantAnalysis(solver="eigen", shrinkage=0.1)
        analysis.fit(self(features), states)
        directions = analysis.scalings_[:, : len(analysis.classes_) - 1]
        return type(self)(self.feature_kinds, self.centre, self.matrix @ directions)

    def arrays(self) -> Arrays:
        return {"centre": self.centre, "matrix": self.matrix}


def principal_components(
    kind: FeatureKind, features: Features, count: int
) -> tuple[Projection, list[float]]:
    """A PCA projection scaled to a total variance of 1, and its explained variance ratios."""
    from sklearn.decomposition import PCA  # classifying need not load scikit-learn

    raw = features[kind]
    pca = PCA(min(count, raw.shape[1], len(raw) // 4), svd_solver="randomized", random_state=0)
    pca.fit(raw)
    matrix = pca.components_.T / np.sqrt(pca.explained_variance_.sum() + 1e-12)
    projection = Projection((kind,), pca.mean_.astype(float), matrix.astype(float))
    return projection, pca.explained_variance_ratio_.tolist()


def rescaled(
    kind: FeatureKind, features: Features, *, deviation: float | None = None
) -> Projection:
    """Centre the features and drop constant ones. Scale each to a std of `deviation`, if set."""
    raw = features[kind]
    std = raw.std(axis=0, dtype=float)
    scale = deviation / np.maximum(std, 1e-9) if deviation else np.ones_like(std)
    return Projection((kind,), raw.mean(axis=0, dtype=float), np.diag(scale)[:, std > 1e-6])
