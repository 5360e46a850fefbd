"""What a state model observes of each second: measurements, and a linear map of them."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import block_diag
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from ml.bundle import Arrays
from ml.burner.arrays import Floats
from ml.burner.autoencoder import Encoder
from ml.burner.handcrafted import handcrafted_features
from ml.burner.seconds import Seconds


class Measure(StrEnum):
    LATENT = "latent"
    FLICKER = "flicker"
    FREQUENCY = "frequency"
    HANDCRAFTED = "handcrafted"

    def of(self, seconds: Seconds, encoder: Encoder | None) -> NDArray[np.float32]:
        """(n, k): this measurement of each second."""
        match self:
            case Measure.LATENT:
                assert encoder is not None
                return encoder.encode(seconds["mean"])
            case Measure.FLICKER:
                return seconds["deviation"].reshape(len(seconds), -1).astype(np.float32)
            case Measure.FREQUENCY:
                return np.array(seconds["frequency_hz"][:, None])
            case Measure.HANDCRAFTED:
                return np.stack([handcrafted_features(mean) for mean in seconds["mean"]])


Measured = dict[Measure, NDArray[np.float32]]


@dataclass(frozen=True)
class Projection:
    """Centres measurements, laid side by side, and maps them to observations."""

    measures: tuple[Measure, ...]
    centre: Floats
    matrix: Floats

    def __call__(self, measurements: Measured) -> Floats:
        raw = np.hstack([measurements[measure] for measure in self.measures])
        return np.asarray((raw - self.centre) @ self.matrix)

    def __add__(self, other: Self) -> Self:
        """Both observations, side by side."""
        return type(self)(
            self.measures + other.measures,
            np.concatenate([self.centre, other.centre]),
            block_diag(self.matrix, other.matrix),
        )

    def first(self, count: int) -> Self:
        return type(self)(self.measures, self.centre, self.matrix[:, :count])

    def discriminating(self, measurements: Measured, states: NDArray[np.integer]) -> Self:
        """Only the directions that tell these states apart: Fisher's, with shrinkage."""
        analysis = LinearDiscriminantAnalysis(solver="eigen", shrinkage=0.1)
        analysis.fit(self(measurements), states)
        directions = analysis.scalings_[:, : len(analysis.classes_) - 1]
        return type(self)(self.measures, self.centre, self.matrix @ directions)

    def arrays(self) -> Arrays:
        return {"centre": self.centre, "matrix": self.matrix}


def principal_components(
    measure: Measure, measurements: Measured, count: int
) -> tuple[Projection, list[float]]:
    """The leading components, scaled together to a total variance of 1, and each one's share."""
    raw = measurements[measure]
    pca = PCA(min(count, raw.shape[1], len(raw) // 4), svd_solver="randomized", random_state=0)
    pca.fit(raw)
    matrix = pca.components_.T / np.sqrt(pca.explained_variance_.sum() + 1e-12)
    projection = Projection((measure,), pca.mean_.astype(float), matrix.astype(float))
    return projection, pca.explained_variance_ratio_.tolist()


def rescaled(
    measure: Measure, measurements: Measured, *, deviation: float | None = None
) -> Projection:
    """The measurements that vary: as they are, or each scaled to one `deviation`."""
    raw = measurements[measure]
    spread = raw.std(axis=0, dtype=float)
    scale = deviation / np.maximum(spread, 1e-9) if deviation else np.ones_like(spread)
    return Projection((measure,), raw.mean(axis=0, dtype=float), np.diag(scale)[:, spread > 1e-6])
