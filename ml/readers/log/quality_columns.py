"""The columns that say whether each of a tag's values is good."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ml.readers.log.codes import Codebook, Codes
from ml.readers.log.layout import Layout
from ml.readers.log.quality import known_meanings
from ml.readers.mapping import Meaning, quoted


class QualityColumns:
    """Collects the codes batch by batch. Their meanings are settled last, by all of them."""

    def __init__(
        self,
        layout: Layout,
        columns: Sequence[int],
        given: Mapping[str, Mapping[str, str]],
        bad_codes: str = "",
    ) -> None:
        self._layout, self._given = layout, given
        self._marked_bad = set(re.split(r"[,\s]+", bad_codes)) - {""}
        self._codebooks = {column: Codebook() for column in columns}
        self._batches: list[list[Codes]] = []
        self._beside_numbers: set[tuple[str, ...]] = set()

    def add(self, batch: pl.DataFrame, is_number: pl.Series) -> None:
        if self._codebooks:
            self._batches.append([c.encode(batch[str(n)]) for n, c in self._codebooks.items()])
            own = batch.select(map(str, self._codebooks)).filter(is_number)
            self._beside_numbers.update(own.unique().rows())

    @property
    def codes(self) -> tuple[str, ...]:
        return tuple(sorted({code for book in self._codebooks.values() for code in book} - {""}))

    def meanings(self) -> dict[int, dict[str, str]]:
        """For each column, the meaning of each code. It is empty where a person must say."""
        known = {column: self.known(column) for column in self._codebooks}
        rows = [dict(zip(known, codes, strict=True)) for codes in self._beside_numbers]
        usable = [row for row in rows if all(known[c][row[c]] != Meaning.BAD for c in row)]
        for column, meanings in known.items():
            deciding = {row[column] for row in usable}
            has_good = Meaning.GOOD in (
                *(meaning for code, meaning in meanings.items() if code),
                *self._given_for(column).values(),
            )
            # A code that is on every usable value is the normal one, unless another is known to
            # be. A person who has listed the bad codes has called the rest good.
            for code in (
                deciding if (len(deciding) == 1 and not has_good) or self._marked_bad else ()
            ):
                meanings[code] = meanings[code] or Meaning.GOOD
            for code in [code for code in meanings if not meanings[code] and code not in deciding]:
                del meanings[code]
        return known

    def questions(self) -> list[str]:
        return [
            f'The column "{self._layout.names[column]}" holds quality codes that FlameWeb does not '
            f"know: {quoted(unknown)}. Choose whether each means a good or a bad value."
            for column, meanings in self.meanings().items()
            if (unknown := [code for code, meaning in meanings.items() if not meaning])
        ]

    def mark_bad(self, values: NDArray[np.float64]) -> None:
        """Set the values that have a bad code to NaN."""
        meanings, done = self.meanings(), 0
        bad = [
            np.array([meanings[column].get(code) == Meaning.BAD for code in book], bool)
            for column, book in self._codebooks.items()
        ]
        for batch in self._batches:
            rows = values[done : (done := done + len(batch[0]))]
            for is_bad, codes in zip(bad, batch, strict=True):
                rows[is_bad[codes]] = np.nan

    def known(self, column: int) -> dict[str, str]:
        """The meanings that are given or certain, for the first rows' codes and those collected."""
        codes = [*self._codebooks[column], *self._layout.cells(column)]
        given = {**dict.fromkeys(self._marked_bad, Meaning.BAD), **self._given_for(column)}
        known = known_meanings(set(codes), self._layout.header[column], given)
        return {code: known.get(code, "") for code in codes}

    def _given_for(self, column: int) -> Mapping[str, str]:
        return self._given.get(self._layout.names[column], {})
