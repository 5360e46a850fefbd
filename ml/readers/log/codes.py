"""Storing a long column that has few distinct values as small numbers."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

Codes = NDArray[np.unsignedinteger[Any]]


class Codebook(dict[str, int]):
    """Numbers the texts in the order in which they first appear."""

    def encode(self, cells: pl.Series) -> Codes:
        distinct = cells.unique(maintain_order=True)
        numbers = [self.setdefault(text, len(self)) for text in distinct]
        codes = np.array(numbers, np.min_scalar_type(len(self)))
        if len(codes) == 1:
            return np.broadcast_to(codes, len(cells))  # this takes no memory
        return codes.take(cells.cast(pl.Enum(distinct)).to_physical().to_numpy())
