"""The rows of a log that hold data, in batches."""

from collections.abc import Collection, Iterator, Sequence

import polars as pl

from ml.errors import InputError
from ml.readers.log.headings import ANNOTATIONS, VALUE
from ml.readers.log.layout import Layout
from ml.readers.log.numbers import is_number
from ml.readers.log.signals import Signal
from ml.readers.log.timestamps import written_time
from ml.readers.table_batches import LINE, batches
from ml.readers.tables import Table

MAX_TAGS = 100_000


def tag_combinations(
    table: Table, layout: Layout, tags: Sequence[int], values: Sequence[int]
) -> list[tuple[str, ...]]:
    """What the tag columns hold in the rows that have a value, in the order of the file."""
    found: dict[tuple[str, ...], None] = {}
    for batch in batches(table, {0, *tags, *values}, skip_rows=len(layout.above)):
        filled = pl.any_horizontal(pl.col(str(value)) != "" for value in values)
        data = batch.filter(filled, ~pl.col("0").is_in(ANNOTATIONS))
        found |= dict.fromkeys(data.select(map(str, tags)).unique(maintain_order=True).rows())
        if len(found) > MAX_TAGS:
            name = layout.names[tags[0]]
            raise InputError(f'"{name}" holds over {MAX_TAGS:,} tags. Give it another role.')
    heading = layout.header[tags[0]]
    # WinCC marks its own starts and stops with rows such as $RT_OFF$.
    return [c for c in found if c[0] and c[0] != heading and not c[0].startswith("$")]


def rows_of(
    table: Table, layout: Layout, signal: Signal, others: Collection[int]
) -> Iterator[pl.DataFrame]:
    """A signal's rows, with its columns and `others`. One that does not fit is an error."""
    time, value = str(signal.time[0]), str(signal.value)
    columns = {
        *signal.time,
        *signal.time_suffixes,
        signal.value,
        *signal.qualities,
        *signal.units,
        *others,
    }
    columns |= {column for column, _ in signal.tags}
    beyond = max(map(len, table.head[: len(layout.above)]), default=0)
    check_width = bool(layout.header[signal.value]) and not table.sheet
    wanted = [pl.col(str(column)) == tag for column, tag in signal.tags]
    wanted.append(pl.col(value) != "" if signal.sparse else pl.col(time) + pl.col(value) != "")
    heading = layout.header[signal.time[0]]
    for batch in batches(table, columns | {beyond}, skip_rows=len(layout.above)):
        if heading and (batch[time] == heading).any():
            _require_one_table(batch, layout, signal)
            batch = batch.filter(pl.col(time) != heading)
        if check_width and len(wide := batch.filter(pl.col(str(beyond)).str.contains(r"^\d+$"))):
            raise InputError(
                f"Line {wide[LINE][0]} has more cells than there are headings. If its numbers have "
                "decimal commas, export it with semicolons between the columns."
            )
        if len(own := batch.filter(*wanted)):
            yield own


def _require_one_table(batch: pl.DataFrame, layout: Layout, signal: Signal) -> None:
    """Exports that were joined end to end repeat their header, and are still one table."""
    time, value, heading = signal.time[0], signal.value, layout.header[signal.value]
    cells = pl.col(str(time), str(value))
    rows = batch.filter(pl.col(str(time)) != "").select(
        LINE, cells, cells.shift().name.suffix(" before")
    )
    titles = {(row[time], row[value]) for row in layout.above}
    for line, _, own, *title in rows.filter(pl.col(str(time)) == layout.header[time]).rows():
        # "Value" names no tag, so the title above it does.
        titled = not signal.tags and VALUE.fullmatch(heading) and title[0]
        known = (
            not titled or tuple(title) in titles or written_time(title[0]) or is_number(title[0])
        )
        if own != heading or not known:
            raise InputError(
                f"Line {line}: another table starts here. Put each table in a file of its own, or "
                "put them side by side."
            )
