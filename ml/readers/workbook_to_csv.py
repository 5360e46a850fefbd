"""A program that prints the names of a workbook's sheets as JSON, and then one sheet as CSV.

`sheets` runs it with a cap on its memory, since a tiny workbook can claim billions of cells.
"""

import csv
import io
import json
import re
import resource
import sys
from collections.abc import Iterable, Iterator
from datetime import time, timedelta
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

MAX_ROWS = 2**20
Sheets = Iterator[tuple[str, Iterable[list[str]]]]


def with_calamine(file: BinaryIO) -> Sheets:
    from python_calamine import CalamineWorkbook

    book = CalamineWorkbook.from_filelike(file)
    for name in book.sheet_names:
        rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(
            skip_empty_area=False
        )
        yield name, ([_text(cell) for cell in row] for row in rows)


def with_openpyxl(file: BinaryIO) -> Sheets:
    import openpyxl

    book: Any = openpyxl.load_workbook(file, read_only=True, data_only=True)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # its stated size may be wrong, and would pad every row
        yield sheet.title, _as_shown(islice(sheet.iter_rows(), MAX_ROWS))


def _as_shown(rows: Iterable[Any]) -> Iterator[list[str]]:
    """Excel stores a typed 1:30 as an hour and a half, though the person may mean 90 seconds."""
    typed_without_seconds = False
    for row in rows:
        texts = [_text(cell.value) for cell in row]
        for place, cell in enumerate(row):
            if isinstance(cell.value, time | timedelta) and texts[place].endswith(":00"):
                typed_without_seconds |= "s" not in cell.number_format
                # From 24:00 on, Excel adds seconds of its own to what was typed.
                elapsed = typed_without_seconds and cell.number_format.startswith("[h]")
                if "s" not in cell.number_format or elapsed:
                    texts[place] = re.sub(r"^0(?=\d)|:00$", "", texts[place])
        yield texts


def _text(value: object) -> str:
    if isinstance(value, timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return "" if value is None else str(value)


def main(library: str, path: str, wanted_json: str, memory: str) -> None:
    hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
    soft = int(memory) if hard == resource.RLIM_INFINITY else min(int(memory), hard)
    resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))
    wanted, chosen = json.loads(wanted_json), ""
    heights: dict[str, int] = {}
    with Path(path).open("rb") as file:
        for name, rows in (with_openpyxl if library == "openpyxl" else with_calamine)(file):
            text, height = io.StringIO(), 0
            writer = csv.writer(text, lineterminator="\n")
            for row in rows:
                height += (filled := any(row))
                writer.writerow(row if filled else [])
            if name == wanted or (not wanted and height > max(heights.values(), default=0)):
                chosen = text.getvalue().rstrip("\n")
            if height:
                heights[name] = height
    names = json.dumps(sorted(heights, key=lambda name: -heights[name]))
    sys.stdout.buffer.write(f"{names}\n{chosen}\n".encode(errors="replace"))


if __name__ == "__main__":
    main(*sys.argv[1:])
