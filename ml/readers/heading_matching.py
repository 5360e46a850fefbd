"""Recognising a table by its headings, so that an earlier table's mapping can be applied to it."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import product
from pathlib import Path

from ml.errors import InputError
from ml.readers.label_headings import is_header
from ml.readers.mapping import TableMapping
from ml.readers.tables import Row, Table


class HeadingMatcher:
    """Finds whether a file has the headings of a table that was mapped before."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._heads: dict[tuple[str, str], list[Row]] = {}

    def fitted(self, headings: list[str], mapping: TableMapping) -> TableMapping | None:
        """The mapping as it applies to this file, whose sheet and title rows may differ."""
        # A code page must not garble a later file that is in UTF-8, under the same plain headings.
        encodings = ("", mapping.encoding) if self._is_unicode else (mapping.encoding,)
        for sheet, encoding in product((mapping.sheet, ""), encodings):
            head = self._head(sheet, encoding)
            lines = [line for line, row in enumerate(head, 1) if filled_cells(row) == headings]
            across = filled_cells(row[0] for row in head if row)[-len(headings) :] == headings
            if lines or across:
                cells = {cell.strip() for row in head for cell in row}
                roles = {n: r for n, r in mapping.roles.items() if _heading_of(n) in {"", *cells}}
                row = lines[0] if lines and mapping.heading_row else mapping.heading_row
                return replace(
                    mapping, sheet=sheet, encoding=encoding, heading_row=row, roles=roles
                )
        return None

    @cached_property
    def _is_unicode(self) -> bool:
        with suppress(InputError):
            return Table(self._path).encoding.startswith("utf")
        return False

    def _head(self, sheet: str, encoding: str) -> Sequence[Row]:
        if (sheet, encoding) not in self._heads:
            self._heads[sheet, encoding] = []
            with suppress(InputError):
                table = Table(self._path, TableMapping(sheet=sheet, encoding=encoding), is_header)
                self._heads[sheet, encoding] = table.head
        return self._heads[sheet, encoding]


def filled_cells(cells: Iterable[str]) -> list[str]:
    return [cell.strip() for cell in cells if cell.strip()]


def _heading_of(name: str) -> str:
    """The heading that one of `column_names` was made from."""
    return re.sub(r"^Column \d+$| \(column \d+\)$", "", name)
