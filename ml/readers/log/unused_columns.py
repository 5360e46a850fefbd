"""Checking whether a column that was not used could change a tag's values."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import polars as pl

from ml.readers.log import headings
from ml.readers.log.layout import Layout
from ml.readers.log.quality import meaning_of_word
from ml.readers.mapping import Meaning, Role, quoted

MAX_STATUSES, MAX_TAGS = 12, 2000
MAX_COLUMNS = 40
_SMALL_NUMBER = re.compile(r"[12]?[0-9]{1,2}")


class UnusedColumn:
    """Counts what one column holds beside the tag's numbers."""

    def __init__(self, layout: Layout, column: int, *, is_tag: bool = False) -> None:
        """With `is_tag`, the column was taken for another tag's values."""
        self.column, self._name, self._is_tag = column, layout.names[column], is_tag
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
        if self._is_tag and not _are_codes(cells, only_zeros):
            return ""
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


def _are_codes(cells: Sequence[str], on_zeros: Sequence[str]) -> bool:
    """A signal of the plant, such as a feeder's speed, is itself zero when the coal stops."""
    small = len(cells) <= 4 and all(map(_SMALL_NUMBER.fullmatch, cells))
    return small and 0 < len(on_zeros) < len(cells) and (on_zeros != ["0"] or "192" in cells)


def unused_columns(layout: Layout, guessed: Mapping[int, Role], value: int) -> list[UnusedColumn]:
    """The columns to watch beside `value`, out of those whose roles FlameWeb guessed."""
    ignored = [
        UnusedColumn(layout, column)
        for column, role in guessed.items()
        if role is Role.IGNORED
        and column not in layout.other_times
        and (layout.header[column] or layout.cells(column))
        and not headings.TIME.search(layout.header[column])
        and not headings.REMARK.fullmatch(layout.header[column])
        and layout.header[column].lower() != "quality"  # ignored only beside an OPC quality
    ]
    coded = guessed.get(value + 1) is Role.VALUE and all(
        map(_SMALL_NUMBER.fullmatch, layout.cells(value + 1))
    )
    return ignored[:MAX_COLUMNS] + ([UnusedColumn(layout, value + 1, is_tag=True)] if coded else [])
