"""Numbers as spreadsheets in different countries write them."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from ml.readers.log.options import DecimalMark
from ml.readers.log.units import is_unit
from ml.readers.mapping import QuestionError

NARROW = {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)} | {
    "\u2212": "-",
    "\u2019": "'",
    **dict.fromkeys("\u00a0\u202f\u2009\u3000", " "),
}
"""The plain forms of full-width and typographic characters."""
_NARROW = str.maketrans(NARROW)
_TIDY = str.maketrans({" ": None, "'": None})
_NUMBER_AND_REST = re.compile(r"([-+]?[\d.,' ]*\d[.,]?(?:[eE][-+]?\d+)?) *(.*)", re.DOTALL)
MAX_LENGTH = 80
_WRITTEN = {
    DecimalMark.POINT: re.compile(
        r"[-+]?(?=\.?\d)(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?([eE][-+]?\d+)?"
    ),
    DecimalMark.COMMA: re.compile(
        r"[-+]?(?=,?\d)(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?([eE][-+]?\d+)?"
    ),
}


def narrow(cell: str) -> str:
    return cell if cell.isascii() else cell.translate(_NARROW)


def marks_of(cell: str) -> list[DecimalMark]:
    """The decimal marks under which a cell is a number. 58 and 1,234 have both."""
    tidy = narrow(cell).translate(_TIDY)
    return [mark for mark, pattern in _WRITTEN.items() if pattern.fullmatch(tidy)]


def is_number(cell: str) -> bool:
    return len(cell) < MAX_LENGTH and bool(marks_of(cell))


def split_quantity(cell: str) -> tuple[str, str] | None:
    """The number and the unit in a cell such as "52.25 t/h". The unit may be absent."""
    match = len(cell) < MAX_LENGTH and _NUMBER_AND_REST.fullmatch(narrow(cell))
    if match and is_number(match[1]) and (not match[2] or is_unit(match[2])):
        return match[1], match[2]
    return None


def decimal_mark_of(cells: Iterable[str], *, neighbours: Iterable[str] = ()) -> DecimalMark:
    """Infer a column's decimal mark. If its cells are ambiguous, `neighbours` decide."""
    either = ""
    for cell in map(narrow, chain(cells, neighbours)):
        if "," in cell or "." in cell:
            if len(marks := marks_of(cell)) == 1:
                return marks[0]
            either = either or (cell if marks else "")
    if "," in either:
        raise QuestionError(
            f'"{either}" could be {either.replace(",", ".")} or {either.replace(",", "")}. '
            "Choose the decimal mark.",
            "decimal_mark",
        )
    return DecimalMark.POINT


def parse_numbers(cells: Sequence[str], mark: DecimalMark) -> NDArray[np.float64]:
    """NaN for text. This is for a few cells; `ValueColumn` reads a log's many."""

    def parse(cell: str) -> float:
        if not (marks := marks_of(cell)):
            return math.nan
        own = mark if mark in marks else marks[0]
        return float(re.sub(rf"[^-+\deE{own}]", "", narrow(cell)).replace(own, "."))

    return np.fromiter(map(parse, cells), dtype=np.float64, count=len(cells))
