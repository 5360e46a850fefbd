"""Parsing a long column of text by the few shapes that its cells have.

A cell's shape is its text with every digit turned into 1, so 14:05 and 09:30 are both 11:11.
Each shape is parsed once, to find where its parts lie. polars then cuts all the cells there.
"""

from collections.abc import Callable, Sequence

import polars as pl

from ml.readers.log.numbers import NARROW

_ONES = bytes.maketrans(b"0123456789", b"1" * 10)
CELL = "cell"


def by_shape(
    cells: pl.Series, describe: Callable[[str], tuple[int, ...]], fields: Sequence[str]
) -> pl.DataFrame:
    """The cells, each with the `fields` that `describe` gives for its shape."""
    text = cells.str.join("\0").item()
    if not text.isascii() or text.count("\0") >= len(cells):
        cells = cells.str.replace_many({**NARROW, "\0": " "})
        text = cells.str.join("\0").item()
    ones = pl.Series([text.encode().translate(_ONES).decode()])
    shapes = ones.str.split("\0")[0].head(len(cells))
    distinct = shapes.unique()
    described = pl.DataFrame(
        list(map(describe, distinct)), schema=dict.fromkeys(fields, pl.Int32), orient="row"
    )
    return described.gather(shapes.cast(pl.Enum(distinct)).to_physical()).with_columns(
        cells.alias(CELL)
    )


def part(name: str) -> pl.Expr:
    """The text between the fields NAME_start and NAME_end."""
    start, end = pl.col(f"{name}_start"), pl.col(f"{name}_end")
    return pl.col(CELL).str.slice(start, end - start)


def span_fields(*names: str) -> list[str]:
    return [f"{name}_{edge}" for name in names for edge in ("start", "end")]
