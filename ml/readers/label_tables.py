"""Reading a table of labels into rows, and keeping account of the rows that cannot be used."""

import math
import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

from ml.errors import InputError
from ml.readers.file_matching import FileId
from ml.readers.folder_labels import label_named
from ml.readers.log.headings import TIME, VALUE
from ml.readers.log.numbers import decimal_mark_of, parse_numbers
from ml.readers.log.options import DecimalMark
from ml.readers.log.timestamps import CLOCK, joined
from ml.readers.sources import Skipped
from ml.readers.tables import HEADER_ROWS, Row, read_rows

_TIME_SUFFIX = (
    r"(at|time|timestamp|datetime|offset)?(in)?"
    r"(s|secs?|seconds|ms|mins?|minutes|frames?|utc|gmt|local|(hh?)?mmss)?"
)
_HEADINGS = {
    "file": (
        r"(file|image|img|video|clip|recording)(name|path|file)?|path",
        r"(file|image|img|video|clip)id|source(name|path|id|file)?|name",
    ),
    "label": (
        r"(flame|burner)?(state|label|class|category|target)(name)?|(is|has)?fire",
        r"(flame)?stability|flame(status|condition)",
    ),
    "start": (rf"(frame|time)?(start|from|begin){_TIME_SUFFIX}",),
    "end": (rf"(frame|time)?(end|to|until|stop){_TIME_SUFFIX}",),
    "duration": (rf"(duration|length){_TIME_SUFFIX}",),
    "date": (r"date|day",),
    "split": (r"split|set|subset",),
    "offset": (r"offset(in)?(s|secs?|seconds)",),
    "sha256": (r"sha",),
    "frame_rate": (r"labelledframerate",),
    "labelled_at": (r"labelledat",),
}
"""For each column, the patterns that its heading may match, the most specific first."""
_SECONDS_IN = {r"[\W_]ms\b": 0.001, r"min(s|utes)?\b": 60.0}
_CLOCK_OFFSET = re.compile(r"(?:(\d+):)?(\d+):(\d+(?:[.,]\d+)?)")
_SHA256 = re.compile(r"[0-9a-fA-F]{64}")
YES_NO = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
MAX_EXPLAINED_ROWS = 5


@dataclass(frozen=True)
class LabelRow:
    """The text of a row's cells."""

    line: int
    label: str
    file: str = ""
    start: str = ""
    end: str = ""
    split: str = ""
    duration: str = ""
    date: str = ""
    offset: str = ""
    sha256: str = ""
    frame_rate: str = ""
    labelled_at: str = ""

    @property
    def file_id(self) -> FileId:
        return FileId(self.file, self.sha256.lower() if _SHA256.fullmatch(self.sha256) else "")


@dataclass
class LabelTable:
    name: str
    rows: list[LabelRow]
    start_heading: str = ""
    """The start column's heading, which gives the unit or time zone of the start and the end."""
    problems: dict[int, str] = field(default_factory=dict)
    """Why each skipped row could not be used, by its line."""

    @property
    def is_export(self) -> bool:
        return any(row.sha256 or row.labelled_at for row in self.rows)

    @cached_property
    def _decimal_mark(self) -> DecimalMark | None:
        """None if its numbers could be read in two ways, as 1,500 can."""
        numbers = ((r.start, r.end, r.duration, r.offset, r.frame_rate) for r in self.rows)
        try:
            return decimal_mark_of(chain.from_iterable(numbers))
        except InputError:
            return None

    def number(self, cell: str, if_in_doubt: DecimalMark | None = None) -> float:
        mark = self._decimal_mark or if_in_doubt
        number = float(parse_numbers([cell], mark or DecimalMark.POINT)[0])
        if not 0 <= number < math.inf:
            raise InputError(f'"{cell}" is not a number of 0 or more. Write one such as 90.')
        if mark is None and "," in cell:
            readings = f"{cell.replace(',', '.')} or {cell.replace(',', '')}"
            raise InputError(f'"{cell}" could be {readings}. Write the one that you mean.')
        return number

    def seconds(self, cell: str, if_in_doubt: DecimalMark | None = None) -> float:
        """A time within a file: a clock such as 1:30, or a number in the heading's unit."""
        if clock := _CLOCK_OFFSET.fullmatch(cell):
            hours, minutes, seconds = clock.groups("0")
            return int(hours) * 3600 + int(minutes) * 60 + float(seconds.replace(",", "."))
        heading = self.start_heading.lower()
        unit_s = next((s for form, s in _SECONDS_IN.items() if re.search(form, heading)), 1.0)
        return self.number(cell, if_in_doubt) * unit_s

    @contextmanager
    def skipping(self, row: LabelRow) -> Iterator[None]:
        """Record an InputError in the block as this row's problem, and carry on."""
        try:
            yield
        except InputError as error:
            self.problems[row.line] = str(error)

    def agree(self, labels: Mapping[int, str], what: str, advice: str = "Remove one.") -> bool:
        """Whether lines that label the same thing agree. If they do not, all are skipped."""
        lines = {label: line for line, label in labels.items()}
        if len(lines) == 1:
            return True
        for line, label in labels.items():
            other = next(lines[each] for each in lines if each != label)
            self.problems[line] = f"line {other} gives the same {what} another label. {advice}"
        return False

    def skipped(self) -> list[Skipped]:
        """One notice for all the skipped rows, if there are any."""
        if not self.problems:
            return []
        explained = sorted(self.problems)[:MAX_EXPLAINED_ROWS]
        sentences = [f"Rows skipped: {len(self.problems):,} of {len(self.rows):,}."]
        sentences += [f"Line {line}: {self.problems[line]}" for line in explained]
        if more := len(self.problems) - len(explained):
            sentences.append(f"Skipped rows that are not listed here: {more:,}.")
        return [Skipped(self.name, " ".join(sentences))]

    def require_a_usable_row(self) -> None:
        if self.rows and len(self.problems) == len(self.rows):
            raise InputError(self.skipped()[0].reason)


def read_label_table(path: Path, name: str) -> LabelTable | None:
    """A table of labels, or None if it is some other table."""
    rows: Iterator[tuple[int, Row]] = enumerate(read_rows(path, _is_header), 1)
    for line, header in islice(rows, HEADER_ROWS):
        if _is_unheaded_label(header):
            columns, rows, header = {"file": 0, "label": 1}, chain([(line, header)], rows), []
        elif _is_header(header):
            columns = _columns(header)
        else:
            continue
        found = [_row(line, row, columns) for line, row in rows if any(row) and row != header]
        labelled = [row for row in found if row.label]
        if found and not labelled:
            raise InputError("This table of labels has no labels in it. Fill in its rows.")
        return LabelTable(name, labelled, header[columns["start"]] if "start" in columns else "")
    return None


def _is_header(row: Row) -> bool:
    columns = _columns(row).keys()
    return "label" in columns and ("file" in columns or {"start", "end"} <= columns)


def _columns(header: Row) -> dict[str, int]:
    names = ["".join(filter(str.isalpha, cell.lower())) for cell in header]
    if any(map(VALUE.fullmatch, names)) and any(map(TIME.search, names)):
        return {}  # a log, whose "Name" is a tag and whose "State" is a quality
    found = {
        role: [at for form in forms for at, name in enumerate(names) if re.fullmatch(form, name)]
        for role, forms in _HEADINGS.items()
    }
    return {role: places[0] for role, places in found.items() if places}


def _is_unheaded_label(row: Row) -> bool:
    named = len(row) > 1 and re.search(r"\.[a-z][a-z\d]{1,3}$", row[0].strip().lower())
    if not named:
        return False
    answered = row[1].strip().lower() in YES_NO and not any(row[2:])
    return bool(answered or label_named(row[1]) or "stable" in row[1].lower())


def _row(line: int, cells: Row, columns: Mapping[str, int]) -> LabelRow:
    written = {role: "".join(cells[at : at + 1]) for role, at in columns.items()}
    trimmed = {role: unicodedata.normalize("NFKC", text).strip() for role, text in written.items()}
    if trimmed.get("file"):
        trimmed["file"] = written["file"]  # spaces may be all that tells two names apart
    return _with_dates(LabelRow(line, **trimmed))


def _with_dates(row: LabelRow) -> LabelRow:
    """In a row with no file, combine the date column with the start and end times of day."""
    if row.file or not (row.date and CLOCK.fullmatch(row.start)):
        return row
    return replace(row, start=joined(row.date, row.start), end=joined(row.date, row.end))
