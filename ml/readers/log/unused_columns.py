"""Checking whether a column that was not used could change a tag's values."""

from collections import Counter
from collections.abc import Sequence

import polars as pl

from ml.readers.log import headings
from ml.readers.log.layout import Layout
from ml.readers.log.quality import meaning_of_word
from ml.readers.mapping import Meaning, quoted

MAX_STATUSES, MAX_TAGS = 12, 2000
MAX_COLUMNS = 40


class UnusedColumn:
    """Counts what one column holds beside the tag's numbers."""

    def __init__(self, layout: Layout, column: int) -> None:
        self.column, self._name = column, layout.names[column]
        self._rows, self._zeros = Counter[str](), Counter[str]()
        self._changes = 0

    def add(self, cells: pl.Series, values: pl.Series) -> None:
        if len(self._rows) > MAX_TAGS:
            return
        rows = pl.DataFrame({"cell": cells, "value": values}).drop_nulls()
        counts = rows.group_by("cell").agg(pl.len(), (pl.col("value") == 0).sum())
        for cell, count, zeros in counts.head(MAX_TAGS + 1).rows():
            self._rows[cell] += count
            self._zeros[cell] += zeros
        self._changes += int((rows["cell"] != rows["cell"].shift()).sum())

    def question(self, *, in_time_order: bool) -> str:
        rows, cells = self._rows, sorted(self._rows)
        if not 1 < len(cells) <= min(MAX_TAGS, rows.total() / 2):
            return ""
        only_zeros = [cell for cell in cells if self._zeros[cell] == rows[cell]]
        if len(cells) <= MAX_STATUSES and (
            headings.STATUS.fullmatch(self._name)
            or 0 < len(only_zeros) < len(cells)
            or Meaning.BAD in map(meaning_of_word, cells)
        ):
            doubt, role = "say which values are bad", "quality"
        elif not in_time_order or self._changes > rows.total() / 2:
            doubt, role = "tell several tags apart", "tag"
        else:
            return ""
        return (
            f'The column "{self._name}" is not used, but it could {doubt}: it holds '
            f"{quoted(cells)}. Choose its role: {role}, or ignored."
        )


def unused_columns(layout: Layout, ignored: Sequence[int]) -> list[UnusedColumn]:
    """Those of the `ignored` columns whose headings do not show them to be harmless."""
    harmless = (headings.REMARK, headings.QUALITY)
    return [
        UnusedColumn(layout, column)
        for column in ignored
        if column not in layout.other_times
        and (layout.header[column] or layout.cells(column))
        and not headings.TIME.search(layout.header[column])
        and not any(pattern.fullmatch(layout.header[column]) for pattern in harmless)
    ][:MAX_COLUMNS]
