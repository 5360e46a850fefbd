"""A table's first rows with the role of each column."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ml.errors import InputError
from ml.readers.heading_matching import filled_cells
from ml.readers.mapping import Reading, Role, TableMapping
from ml.readers.tables import Table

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
        "headings": filled_cells(table.head[heading - 1]) if 0 < heading <= len(table.head) else [],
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
