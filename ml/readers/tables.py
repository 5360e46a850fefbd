"""A CSV, TSV, workbook or web page as rows of text, whatever its encoding and separator."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from functools import cached_property
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import TextIO, TypeVar

import chardet

from ml.errors import InputError
from ml.readers.file_kinds import is_workbook
from ml.readers.limits import limits
from ml.readers.mapping import TableMapping
from ml.readers.sheets import Sheet, as_csv, web_page_sheet, workbook_sheet

DETECTED_ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1252", "gb18030", "cp932", "cp1251", "cp1250"),
]
ENCODING_SAMPLE_BYTES = 2**23
SEPARATORS = {"\t": 1.5, ";": 1.5, "|": 1.0, ",": 1.0}
"""Each separator's weight. The comma's is low, since in a close match it is a decimal mark."""
HEAD_ROWS, HEAD_CHARACTERS = 600, 2**21
HEADER_ROWS = 100
END = "\ud800"
"""No decoded text holds this character."""
UNCLOSED_QUOTE = "A quotation mark in this table never closes. Close it or remove it."

Row = list[str]
Item = TypeVar("Item")
HeaderTest = Callable[[Row], bool]


class Table:
    """One table of a file. If `is_header` recognises a row, that settles the separator."""

    def __init__(
        self,
        path: Path,
        mapping: TableMapping = TableMapping(),
        is_header: HeaderTest = lambda _: False,
    ) -> None:
        self._path, self._is_header = path, is_header
        self.encoding = ""
        self.sheet: Sheet | None = None
        if is_workbook(path):
            self.sheet = workbook_sheet(path, mapping.sheet)
            return
        with path.open("rb") as raw:
            self.encoding = mapping.encoding or encoding_of(raw.read(ENCODING_SAMPLE_BYTES))
        with self.open() as file:
            if re.match(r"\s*<.*<table\b", file.read(2**16), re.IGNORECASE | re.DOTALL):
                file.seek(0)
                self.sheet = web_page_sheet(file.read(), mapping.sheet)

    def open(self, newline: str | None = None) -> TextIO:
        """The table as delimited text. Bytes that do not fit its encoding show as their numbers."""
        if self.sheet:
            return io.TextIOWrapper(io.BytesIO(self.sheet.csv), encoding="utf-8", newline=newline)
        file = self._path.open(encoding=self.encoding, errors="backslashreplace", newline=newline)
        try:
            if file.read(1) != "\ufeff":
                file.seek(0)
        except UnicodeError as error:
            file.close()
            raise InputError(f"This is not {self.encoding} text. Choose another.") from error
        return file

    @cached_property
    def separator(self) -> str:
        if self.sheet:
            return ","
        with self.open() as file:
            lines = _first(lines_of(file), len)
        try:
            return _separator(lines, self._is_header)
        except csv.Error as error:
            raise InputError(UNCLOSED_QUOTE) from error

    @cached_property
    def head(self) -> list[Row]:
        return _first(self.rows(), lambda row: len(row) + sum(map(len, row)))

    def rows(self) -> Iterator[Row]:
        """Every row in order, blank ones too, so that a row's number is its line's."""
        with self.open(newline="") as file:
            yield from self.parse(lines_of(file))

    def parse(self, lines: Iterable[str], stop_after: float = math.inf) -> Iterator[Row]:
        """The rows, up to the one that holds the line `stop_after`."""
        # A last line is added. It is a row of its own, unless an open quotation swallows it.
        rows = csv.reader(chain(lines, [END]), delimiter=self.separator, skipinitialspace=True)
        try:
            for row in rows:
                if row and row[-1].endswith(END):
                    if len(row[-1].splitlines()) > 2:
                        raise InputError(UNCLOSED_QUOTE)
                    if row != [END]:
                        yield [*row[:-1], row[-1].removesuffix(END).rstrip("\r\n")]
                    return
                yield row
                if rows.line_num >= stop_after:
                    return
        except csv.Error as error:
            raise InputError(
                f"A cell is over the limit of {csv.field_size_limit():,} characters. If a "
                "quotation mark never closes, close it or remove it."
            ) from error

    def transposed(self, first_row: int) -> "Table":
        """The rows from `first_row` on, as columns."""
        rows = [row for row in islice(self.rows(), first_row, None) if any(row)]
        limits().check("rows", len(rows) * max(map(len, rows)), "values")
        turned = copy(self)
        text = as_csv(zip_longest(*rows, fillvalue=""))
        turned.sheet = (self.sheet or Sheet("", [], b""))._replace(csv=text)
        for name in ("head", "separator"):
            vars(turned).pop(name, None)
        return turned


def lines_of(file: TextIO) -> Iterator[str]:
    limit = limits()
    while line := file.readline(limit.line_length + 1):
        if len(line) > limit.line_length:
            limit.check("line_length", len(line), "characters or more in one line")
        yield without_padding(line)


def without_padding(text: str) -> str:
    """Recorders pad their files with NUL, and reports write ="58" to keep Excel from converting."""
    text = text.replace("\0", "")
    return re.sub(r'(?<![^,;\t\n])="', '"', text) if '="' in text else text


def _first(items: Iterator[Item], size_of: Callable[[Item], int]) -> list[Item]:
    """The first HEAD_ROWS items, or fewer if they are long."""
    taken, size = [], 0
    for item in islice(items, HEAD_ROWS):
        taken.append(item)
        if (size := size + size_of(item)) > HEAD_CHARACTERS:
            break
    return taken


def encoding_of(content: bytes) -> str:
    sample = re.sub(rb"\0\0\0\0+", b"", content[:ENCODING_SAMPLE_BYTES])
    # Numbers say nothing about an encoding, and would outweigh a log's few words.
    words = re.sub(rb"[-\d:.,;/ \t\r\n]{3,}|[\x1a\x1b]", b" ", sample)
    found = chardet.detect(
        words, max_bytes=len(words) + 1, include_encodings=DETECTED_ENCODINGS, compat_names=False
    )
    if not found["encoding"]:
        raise InputError("This is not text in a known encoding. Save it as CSV UTF-8.")
    return "utf-8" if found["encoding"] == "ascii" else found["encoding"]


def _separator(lines: list[str], is_header: HeaderTest) -> str:
    for line in lines[:HEADER_ROWS]:
        for separator in SEPARATORS:
            if separator in line and is_header(next(_split([line], separator))):
                return separator
    present = [each for each in SEPARATORS if any(each in line for line in lines)]
    usual = {each: _usual_width(lines, each) for each in present}
    best = max(present, key=lambda each: SEPARATORS[each] * usual[each][1], default="\t")
    # Commas that give more cells in more lines are no decimal marks, as beside ns=2;s=Coal.
    more = "," in usual and all(a > b for a, b in zip(usual[","], usual[best], strict=True))
    return "," if more else best


def _usual_width(lines: list[str], separator: str) -> tuple[int, int]:
    """The most common number of cells that this separator gives, and in how many lines."""
    widths = Counter(len(row) for row in _split(lines, separator) if len(row) > 1)
    return max(widths.items(), key=lambda pair: pair[1], default=(0, 0))


def _split(lines: list[str], separator: str) -> Iterator[Row]:
    """Split the lines' beginnings, which is enough to judge a separator by."""
    return csv.reader((line[:50_000] for line in lines), delimiter=separator, skipinitialspace=True)
