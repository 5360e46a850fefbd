"""What a training gives, by any method."""

from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from ml.fire.data.examples import Example
from ml.fire.inference.precision import Agreement, Precision
from ml.fire.training.threshold_selection import ErrorBounds

Model = TypeVar("Model", covariant=True)


class ExampleStats(NamedTuple):
    """By-products of training for one image, for similarity search and for finding label errors."""

    embedding_hash: bytes
    p_wrong_label: float
    """The cross-validated probability that its label is wrong."""


@dataclass(frozen=True)
class Fitted(Generic[Model]):
    model: Model
    error_bounds: ErrorBounds
    agreements: dict[Precision, Agreement]
    """The agreement with float32 of each faster precision that was tried, passed or not."""
    example_stats: dict[Example, ExampleStats]
    """For the validation and training images, or a sample of them if there are very many."""
