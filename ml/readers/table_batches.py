"""A table in batches of columns, so that a long one is read quickly and in little memory."""

import io
import re
from collections.abc import Collection, Iterator
from itertools import chain

import polars as pl

from ml.readers.limits import limits
from ml.readers.sheets import as_csv
from ml.readers.tables import Table, lines_of, without_padding

BATCH_CHARACTERS = 2**20
LINE = "line"
"""The column of line numbers. The others are named by their indexes: "0", "1" and so on."""


def batches(table: Table, columns: Collection[int], *, skip_rows: int) -> Iterator[pl.DataFrame]:
    """These columns as trimmed text. A cell that a row lacks is empty."""
    limit, read = limits(), 0
    for text, separator in _blocks(table):
        batch = pl.read_csv(
            text,
            has_header=False,
            separator=separator,
            schema={str(column): pl.String for column in range(max(columns) + 1)},
            columns=sorted(columns),
            empty_string_is_null=False,
            truncate_ragged_lines=True,
            extra_columns="ignore",
            missing_columns="insert",
        )
        batch = batch.select(pl.all().fill_null("").str.strip_chars())
        batch = batch.with_row_index(LINE, read + 1)
        read += len(batch)
        limit.check("rows", read, "rows")
        if read > skip_rows:
            yield batch.filter(pl.col(LINE) > skip_rows)


def _blocks(table: Table) -> Iterator[tuple[bytes, str]]:
    """Whole rows of strict CSV, with their separator."""
    separator = re.escape(table.separator).replace("\\\t", r"\t")
    strict = rf'^(?:(?:"(?:[^"\n]|"")*"|[^"{separator}\n]*)[{separator}\n])*$'
    with table.open() as file:
        lines = lines_of(file)
        while text := file.read(BATCH_CHARACTERS):
            text = without_padding(text + next(lines, "")).removesuffix("\n") + "\n"
            if '"' not in text or pl.Series([text]).str.contains(strict).item():
                yield text.encode(), table.separator
            else:
                # polars does not take inch marks, or a space before an opening quotation mark.
                own = list(io.StringIO(text))
                yield as_csv(table.parse(chain(own, lines), stop_after=len(own))), ","
