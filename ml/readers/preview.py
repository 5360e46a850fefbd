"""A table's first rows with the role of each column, and recognising the next table like it."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from ml.errors import InputError
from ml.readers.label_headings import is_header
from ml.readers.mapping import Reading, Role, TableMapping
from ml.readers.tables import Row, Table

TITLE_ROWS, DATA_ROWS = 12, 8
MAX_CELL_LENGTH = 80


def preview_of(table: Table, reading: Reading) -> dict[str, Any]:
    """Plain data for pages, REST and `flameweb inspect`. Rows come with their numbers."""
    heading = reading.heading_row
    filled = [(line, row) for line, row in enumerate(table.head, 1) if any(row)]
    above = [(line, row) for line, row in filled if line <= heading][-TITLE_ROWS:]
    below = [(line, row) for line, row in filled if line > heading][:DATA_ROWS]
    return {
        "sheets": table.sheet.names if table.sheet else [],
        "sheet": table.sheet.name if table.sheet else "",
        "encoding": table.encoding,
        "heading_row": heading,
        "headings": _filled(table.head[heading - 1]) if 0 < heading <= len(table.head) else [],
        "columns": list(map(asdict, reading.columns)),
        "unused_columns": [each.name for each in reading.columns if each.role is Role.IGNORED],
        "rows": [
            {"line": line, "cells": [cell.strip()[:MAX_CELL_LENGTH] for cell in row]}
            for line, row in above + below
        ],
        "questions": reading.questions,
    }


def preview_without_roles(path: Path, mapping: TableMapping) -> dict[str, Any]:
    """As much as can be shown of a table that cannot be read, so that a person can put it right."""
    for each in (mapping, TableMapping()):
        with suppress(InputError):
            return preview_of(Table(path, each), Reading(heading_row=0, columns=[]))
    return {}


class Recogniser:
    """Finds whether a file has the headings of a table that was mapped before."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._heads: dict[tuple[str, str], list[Row]] = {}

    def fitted(self, headings: list[str], mapping: TableMapping) -> TableMapping | None:
        """The mapping as it applies to this file, whose sheet and title rows may differ."""
        for sheet in dict.fromkeys((mapping.sheet, "")):
            head = self._head(sheet, mapping.encoding)
            lines = [line for line, row in enumerate(head, 1) if _filled(row) == headings]
            across = _filled(row[0] for row in head if row)[-len(headings) :] == headings
            if lines or across:
                cells = {cell.strip() for row in head for cell in row}
                roles = {n: r for n, r in mapping.roles.items() if _heading_of(n) in {"", *cells}}
                row = lines[0] if lines and mapping.heading_row else mapping.heading_row
                return replace(mapping, sheet=sheet, heading_row=row, roles=roles)
        return None

    def _head(self, sheet: str, encoding: str) -> Sequence[Row]:
        if (sheet, encoding) not in self._heads:
            self._heads[sheet, encoding] = []
            with suppress(InputError):
                table = Table(self._path, TableMapping(sheet=sheet, encoding=encoding), is_header)
                self._heads[sheet, encoding] = table.head
        return self._heads[sheet, encoding]


def _filled(cells: Iterable[str]) -> list[str]:
    return [cell.strip() for cell in cells if cell.strip()]


def _heading_of(name: str) -> str:
    """The heading that one of `column_names` was made from."""
    return re.sub(r"^Column \d+$| \(column \d+\)$", "", name)
