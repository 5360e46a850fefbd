"""Numbers as spreadsheets in different countries write them."""

import math
import re
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from ml.errors import InputError
from ml.readers.log.options import DecimalMark

_TIDY = str.maketrans({"\u2212": "-", **dict.fromkeys(" \u00a0\u202f\u2009'\u2019")})
_WRITTEN = {
    DecimalMark.POINT: re.compile(
        r"[-+]?(?=\.?\d)(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?([eE][-+]?\d+)?"
    ),
    DecimalMark.COMMA: re.compile(
        r"[-+]?(?=,?\d)(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?([eE][-+]?\d+)?"
    ),
}


def is_number(cell: str) -> bool:
    return any(pattern.fullmatch(cell.translate(_TIDY)) for pattern in _WRITTEN.values())


def decimal_mark_of(cells: Iterable[str], *, neighbours: Iterable[str] = ()) -> DecimalMark:
    """Infer a column's decimal mark. If its cells are ambiguous, `neighbours` decide."""
    either = ""
    for group in (cells, neighbours):
        for cell in group:
            if "," in cell or "." in cell:
                tidy = cell.translate(_TIDY)
                marks = [mark for mark, pattern in _WRITTEN.items() if pattern.fullmatch(tidy)]
                if len(marks) == 1:
                    return marks[0]
                either = either or (cell if marks else "")
    if "," in either:
        raise InputError(
            f'"{either}" could be {either.replace(",", ".")} or {either.replace(",", "")}. '
            "Choose the decimal mark."
        )
    return DecimalMark.POINT


def parse_numbers(cells: Sequence[str], mark: DecimalMark) -> NDArray[np.float64]:
    """NaN for text: a historian's "I/O Timeout" is not zero."""
    pattern = _WRITTEN[mark]
    other = DecimalMark.COMMA if mark is DecimalMark.POINT else DecimalMark.POINT

    def parse(cell: str) -> float:
        tidy = cell.translate(_TIDY)
        if pattern.fullmatch(tidy):
            return float(tidy.replace(other, "").replace(mark, "."))
        if _WRITTEN[other].fullmatch(tidy):
            return float(tidy.replace(mark, "").replace(other, "."))
        return math.nan

    return np.fromiter(map(parse, cells), dtype=np.float64, count=len(cells))
