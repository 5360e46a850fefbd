"""A long column of values, from text to numbers."""

from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ml.readers.log.numbers import decimal_mark_of, marks_of, split_quantity
from ml.readers.log.options import DecimalMark
from ml.readers.log.shapes import CELL, by_shape, part, span_fields


class Form(IntEnum):
    TEXT = 0
    WHOLE = 1
    POINT = 2
    COMMA = 3
    POINT_OR_THOUSANDS = 4
    COMMA_OR_THOUSANDS = 5


def parse_values(cells: pl.Series) -> pl.DataFrame:
    """Each cell's `number` as written, its `unit`, its `form` and its `value`.

    The value of text is null: a historian's "I/O Timeout" is not zero. 1,234 and 1.234 are both
    read as a little over 1, until the column's decimal mark is known.
    """
    form, number, value = pl.col("form"), pl.col("number"), pl.col("value")
    parts = by_shape(cells, _describe, ["form", "grouped", *span_fields("number", "unit")])
    parts = parts.select(CELL, "form", "grouped", number=part("number"), unit=part("unit"))
    plain = number
    if parts["grouped"].max():
        plain = (
            pl.when(form.is_in([Form.COMMA, Form.COMMA_OR_THOUSANDS]))
            .then(number.str.replace_all("[. ']", ""))
            .otherwise(number.str.replace_all("[, ']", ""))
        )
    plain = plain.str.replace(",", ".", literal=True)
    parts = parts.with_columns(value=plain.cast(pl.Float64, strict=False))
    # No group of thousands follows a zero, as in 0,125.
    certain = (form >= Form.POINT_OR_THOUSANDS) & (value.abs() < 1)
    return parts.with_columns(form=pl.when(certain).then(form - 2).otherwise(form))


@lru_cache(maxsize=4096)
def _describe(shape: str) -> tuple[int, ...]:
    if not (quantity := split_quantity(shape)):
        return Form.TEXT, 0, 0, 0, 0, 0
    number, unit = quantity
    marks = marks_of(number)
    if len(marks) == 1:
        form = Form.POINT if marks == [DecimalMark.POINT] else Form.COMMA
    elif "," in number or "." in number:
        form = Form.COMMA_OR_THOUSANDS if "," in number else Form.POINT_OR_THOUSANDS
    else:
        form = Form.WHOLE
    thousands = {Form.POINT: ", '", Form.COMMA: ". '"}.get(form, " '")
    grouped = any(each in number for each in thousands)
    return form, grouped, 0, len(number), len(shape) - len(unit), len(shape)


class ValueColumn:
    """Collects batches of `parse_values`. The decimal mark is settled last, by all of them."""

    def __init__(self) -> None:
        self._values, self._forms = bytearray(), bytearray()
        self._examples: dict[int, str] = {}
        self.text = ""
        """The first cell that holds text in place of a number."""

    def add(self, parsed: pl.DataFrame) -> None:
        self._values += parsed["value"].to_numpy().tobytes()
        self._forms += parsed["form"].cast(pl.UInt8).to_numpy().tobytes()
        firsts = parsed.filter((pl.col(CELL) != "") & pl.col("form").is_first_distinct())
        for form, number in firsts.select("form", "number").rows():
            self._examples.setdefault(form, number)
        if not self.text:
            texts = parsed.filter((pl.col("form") == Form.TEXT) & (pl.col(CELL) != ""))[CELL]
            self.text = texts[0] if len(texts) else ""

    def finish(self, mark: str, neighbours: Iterable[str]) -> NDArray[np.float64]:
        """(n,): the values, with NaN for text. An empty `mark` is inferred."""
        mark = mark or decimal_mark_of(self._examples.values(), neighbours=neighbours)
        other = Form.POINT_OR_THOUSANDS if mark == DecimalMark.COMMA else Form.COMMA_OR_THOUSANDS
        values, thousands = (
            np.frombuffer(self._values),
            np.frombuffer(self._forms, np.uint8) == other,
        )
        values[thousands] = (values[thousands] * 1000).round()
        return values
