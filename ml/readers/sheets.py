"""One sheet of a workbook, or one table of a web page, as CSV."""

import csv
import io
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ml.errors import InputError
from ml.readers.limits import limits

CONVERTER = Path(__file__).with_name("workbook_to_csv.py")
SMALL_WORKBOOK_BYTES = 300_000
MEMORY_PER_BYTE = 30
"""A workbook may use this many times its size in memory, on top of the limit."""


class Sheet(NamedTuple):
    name: str
    names: list[str]
    """All the sheets of its file that hold something, the longest first."""
    csv: bytes


def workbook_sheet(path: Path, wanted: str) -> Sheet:
    """The sheet `wanted`, or else the longest. The shorter ones are mostly covers and notes."""
    status = path.stat()
    return _convert(path, wanted, status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=1)
def _convert(path: Path, wanted: str, size: int, _modified: int) -> Sheet:
    """Convert in a process of its own, whose memory is capped.

    calamine is ten times as fast as openpyxl and reads every format. But it holds every empty cell
    up to the last full one, and it does not say how a cell is shown.
    """
    limit, errors = limits().workbook_memory, b""
    memory = str(limit + MEMORY_PER_BYTE * size)
    libraries = ["openpyxl", "calamine"]
    for library in libraries if size < SMALL_WORKBOOK_BYTES else reversed(libraries):
        done = subprocess.run(
            [sys.executable, "-P", CONVERTER, library, path, json.dumps(wanted), memory],
            capture_output=True,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        )
        if not done.returncode:
            listed, _, text = done.stdout.partition(b"\n")
            names = json.loads(listed)
            return Sheet(_chosen(names, wanted), names, text)
        errors += done.stderr
    if re.search(rb"MemoryError|memory allocation|cell limit|[Tt]oo many cells", errors):
        raise InputError(
            f"This workbook needs more memory than the limit of {limit:,} bytes. Delete any stray "
            "cells far from its table, or save it as CSV. An administrator can raise "
            "FLAMEWEB_MAX_WORKBOOK_MEMORY."
        )
    raise InputError("This workbook is damaged, or protected by a password.")


def web_page_sheet(text: str, wanted: str) -> Sheet:
    """Report servers save HTML, or the XML of Excel 2003, under a workbook's name."""
    from lxml import html

    page = html.document_fromstring(text.encode(), html.HTMLParser(encoding="utf-8"))
    tables: dict[str, list[list[str]]] = {}
    for number, table in enumerate(page.iter("table"), 1):
        rows = tables[f"Table {number}"] = []
        for row in table.xpath("tr|*/tr|row"):
            cells: list[str] = []
            rows.append(cells)
            for cell in row.xpath("td|th|cell"):
                cells += [""] * (_count(cell.get("ss:index")) - 1 - len(cells))
                cells.append(" ".join(cell.text_content().split()))
                cells += [""] * (_count(cell.get("colspan")) - 1)
    names = sorted(filter(tables.get, tables), key=lambda name: -len(tables[name]))
    name = _chosen(names, wanted)
    return Sheet(name, names, as_csv(tables[name]))


def as_csv(rows: Iterable[Sequence[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def _count(attribute: str | None) -> int:
    return int(attribute) if attribute and re.fullmatch("[0-9]{1,3}", attribute) else 1


def _chosen(names: list[str], wanted: str) -> str:
    if not names:
        raise InputError("This file is empty.")
    if wanted and wanted not in names:
        raise InputError(f'It has no sheet "{wanted}". Choose one of: {", ".join(names)}.')
    return wanted or names[0]
