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
_WHOLE_NUMBER = re.compile(r"[0-9]+")
_SMALL_NUMBER = re.compile(r"[12]?[0-9]{1,2}")


class UnusedColumn:
    """Counts what one column holds beside the tag's numbers."""

    def __init__(self, layout: Layout, column: int, numbers_as: Role | None = None) -> None:
        """A column that was taken for another tag's values is suspected only of `numbers_as`."""
        self.column, self._name, self._numbers_as = column, layout.names[column], numbers_as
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
        self._changes += int(rows["cell"].ne_missing(rows["cell"].shift()).sum())

    def question(self, *, in_time_order: bool) -> str:
        rows, cells = self._rows, sorted(self._rows)
        if not 1 < len(cells) <= min(MAX_TAGS, rows.total() / 2):
            return ""
        only_zeros = [cell for cell in cells if self._zeros[cell] == rows[cell]]
        if self._numbers_as:
            like_status = self._numbers_as is Role.QUALITY and _are_codes(cells, only_zeros)
            takes_turns = self._changes == rows.total() >= 4 * len(cells)
            in_blocks = not in_time_order and self._changes == len(cells)
            like_tags = self._numbers_as is Role.TAG and (takes_turns or in_blocks)
        else:
            like_status = len(cells) <= MAX_STATUSES and bool(
                headings.STATUS.fullmatch(self._name)
                or 0 < len(only_zeros) < len(cells)
                or Meaning.BAD in map(meaning_of_word, cells)
            )
            like_tags = not in_time_order or self._changes > rows.total() / 2
        doubts = {"say which values are bad": like_status, "tell several tags apart": like_tags}
        if not (doubt := " or ".join(filter(doubts.get, doubts))):
            return ""
        return (
            f'The column "{self._name}" is not used, but it could {doubt}: it holds '
            f"{quoted(cells)}. Choose its role: quality, tag or ignored."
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
    # A number that names a tag comes first in its row, and a quality code follows its value.
    first = next((column for column, role in guessed.items() if role is Role.VALUE), value)
    numbers = {first: _WHOLE_NUMBER, value + 1: _SMALL_NUMBER}
    return ignored[:MAX_COLUMNS] + [
        UnusedColumn(layout, column, Role.TAG if column < value else Role.QUALITY)
        for column, pattern in numbers.items()
        if column != value
        and guessed.get(column) is Role.VALUE
        and all(map(pattern.fullmatch, layout.cells(column)))
    ]
