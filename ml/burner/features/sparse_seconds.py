"""A recording's per-second records, with nothing held for the seconds that have no frame."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from ml.burner.features.seconds import SECOND, Seconds, average, release_pages
from ml.readers.limits import limits

DAY_S = 86_400


@dataclass(frozen=True)
class SparseSeconds:
    """It is counted and indexed like an array of SECOND, in which each gap reads as zeros."""

    records: Seconds
    offsets_s: NDArray[np.int64]
    """The second of each record, in rising order."""
    length_s: int

    @classmethod
    def of(cls, seconds: "Seconds | SparseSeconds") -> "SparseSeconds":
        if isinstance(seconds, SparseSeconds):
            return seconds
        return cls(seconds, np.arange(len(seconds)), len(seconds))

    @property
    def gaps_s(self) -> int:
        return self.length_s - len(self.records)

    def __len__(self) -> int:
        return self.length_s

    @overload
    def __getitem__(self, key: str | list[str]) -> NDArray[Any]: ...
    @overload
    def __getitem__(self, key: int | slice | NDArray[Any]) -> Seconds: ...
    def __getitem__(self, key: str | list[str] | int | slice | NDArray[Any]) -> NDArray[Any]:
        """A field of every second, or some seconds' records. Gaps are filled in, in memory."""
        if not self.gaps_s:
            return self.records[key]
        if isinstance(key, str | list):
            values = self.records[key]
            filled = np.zeros((self.length_s, *values.shape[1:]), values.dtype)
            filled[self.offsets_s] = values
            return filled
        wanted = np.arange(self.length_s)[key]
        rows = np.searchsorted(self.offsets_s, wanted).clip(max=len(self.records) - 1)
        return np.where(self.offsets_s[rows] == wanted, self.records[rows], np.zeros((), SECOND))

    def window_numbers(self, window_s: int) -> NDArray[np.int64]:
        """The windows that hold a record. Window `n` ends with second `n * window_s`."""
        numbers = np.unique(-(-self.offsets_s // window_s))
        return numbers[numbers * window_s < self.length_s]

    def windows(self, window_s: int, numbers: NDArray[np.int64]) -> Seconds:
        """The average of each of these windows, which are a slice of `window_numbers`."""
        ends = np.searchsorted(self.offsets_s, numbers * window_s, side="right")
        starts = np.searchsorted(self.offsets_s, (numbers - 1) * window_s, side="right")
        if window_s == 1:
            return self.records[starts[0] : ends[-1]]
        windows = np.zeros(len(numbers), SECOND)
        for row, (start, end) in enumerate(zip(starts, ends, strict=True)):
            windows[row : row + 1] = average(self.records[start:end])
            release_pages(self.records)
        return windows


def check_gaps(gaps_s: Iterable[float]) -> None:
    """Refuse one or several recordings, given the seconds with no frame in each."""
    limits().check("gap_days", math.ceil(sum(gaps_s) / DAY_S), "days of gaps between frames")
