"""A CSV, TSV or workbook as rows of text, whatever its encoding and separator."""

import csv
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path

from charset_normalizer import from_path
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from ml.errors import InputError
from ml.readers.file_kinds import is_workbook
from ml.readers.mapping import TableMapping

ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252", "gb18030", "cp1251", "cp1250"]
SEPARATORS = {"\t": 1.5, ";": 1.5, "|": 1.0, ",": 1.0}
"""Each separator's weight. The comma's is low, since in a close match it is a decimal mark."""
SAMPLE_LINES = 1000
HEADER_ROWS = 100
UNCLOSED_QUOTE = "A quotation mark in this table never closes. Close it or remove it."

Row = list[str]


def read_rows(
    path: Path,
    is_header: Callable[[Row], bool] = lambda _: False,
    mapping: TableMapping = TableMapping(),
) -> Iterator[Row]:
    """Every row in order, blank ones too, so that a row's number is its line's.

    If `is_header` recognises a row, that settles the separator, whatever the other cells hold.
    """
    return _workbook_rows(path) if is_workbook(path) else _text_rows(path, is_header)


def unread_sheets(path: Path) -> list[str]:
    """The sheets of a workbook that hold something, and that `read_rows` leaves out."""
    return [sheet.name for sheet in _sheets(path)[1:] if sheet.height] if is_workbook(path) else []


def _sheets(path: Path) -> list[CalamineSheet]:
    """The sheets, longest first. The shorter ones are mostly covers and notes."""
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
            sheets = (
                book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
            )
            return sorted(sheets, key=lambda each: -each.height)
    except CalamineError as error:
        raise InputError("This workbook is damaged, or protected by a password.") from error


def _workbook_rows(path: Path) -> Iterator[Row]:
    for row in _sheets(path)[0].to_python(skip_empty_area=False):
        yield [
            str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell) for cell in row
        ]


def _text_rows(path: Path, is_header: Callable[[Row], bool]) -> Iterator[Row]:
    with path.open(encoding=_encoding(path), newline="") as file:
        sample = [file.readline().removeprefix("\ufeff"), *islice(file, SAMPLE_LINES)]
        try:
            separator = _separator(sample, is_header)
            # A blank line is added, which is the last row unless an open quotation swallows it.
            rows = csv.reader(chain(sample, file, [""]), delimiter=separator, skipinitialspace=True)
            row: Row = []
            for row in rows:
                yield row
        except csv.Error as error:
            raise InputError(UNCLOSED_QUOTE) from error
        if row and len(row[-1].splitlines()) > 1:
            raise InputError(UNCLOSED_QUOTE)


def _encoding(path: Path) -> str:
    match = from_path(path, cp_isolation=ENCODINGS).best()
    if match is None or not match.encoding.startswith("utf"):
        # With only a few letters beyond ASCII, a code page can score higher than valid UTF-8.
        match = from_path(path, cp_isolation=["utf_8"]).best() or match
    if match is None:
        raise InputError("This is not text in a known encoding. Save it as CSV UTF-8.")
    return match.encoding


def _separator(lines: list[str], is_header: Callable[[Row], bool]) -> str:
    for line in lines[:HEADER_ROWS]:
        for separator in SEPARATORS:
            if is_header(next(csv.reader([line], delimiter=separator, skipinitialspace=True))):
                return separator
    return max(SEPARATORS, key=lambda each: SEPARATORS[each] * _consistent_lines(lines, each))


def _consistent_lines(lines: list[str], separator: str) -> int:
    """How many lines this separator splits into the most common number of cells."""
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(widths.values(), default=0)
