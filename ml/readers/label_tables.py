"""Tables of labels: a class for each image, or a state for each video or time span."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path, PurePosixPath

from ml.errors import InputError
from ml.labels import Label, Split, State
from ml.readers.folder_labels import label_named, split_named
from ml.readers.log.headings import TIME, VALUE
from ml.readers.log.options import LogOptions
from ml.readers.log.timestamps import CLOCK, Timestamps, joined
from ml.readers.tables import Row, read_rows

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
}
"""For each column, the patterns that its heading may match, the most specific first."""
_SECONDS_IN = {r"[\W_]ms\b": 0.001, r"min(s|utes)?\b": 60.0}
HEADER_ROWS = 100
_OFFSET = re.compile(r"(?:(?:(\d+):)?(\d+):)?(\d+(?:[.,]\d+)?)")
_YES_NO = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


@dataclass(frozen=True)
class LabelRow:
    line: int
    label: str
    file: str = ""
    start: str = ""
    end: str = ""
    split: str = ""
    duration: str = ""
    date: str = ""
    start_heading: str = ""
    """The start column's heading, which gives the unit or time zone of the start and the end."""

    def error_at_line(self, text: str) -> InputError:
        return InputError(f"Line {self.line}: {text}")


@dataclass(frozen=True)
class StateLabel:
    file: str
    state: State
    start_s: float
    end_s: float
    absolute: bool
    """Whether `start_s` and `end_s` are Unix times, and not offsets into the file."""


def read_label_rows(path: Path) -> list[LabelRow] | None:
    """The rows of a table of labels, or None if it is some other table."""
    rows: Iterator[tuple[int, Row]] = enumerate(read_rows(path), 1)
    for line, header in islice(rows, HEADER_ROWS):
        columns = _columns(header)
        if _is_unheaded_label(header):
            columns, rows, header = {"file": 0, "label": 1}, chain([(line, header)], rows), []
        if "label" in columns and ("file" in columns or {"start", "end"} <= columns.keys()):
            heading = header[columns["start"]] if "start" in columns else ""
            found = (
                LabelRow(
                    line,
                    start_heading=heading,
                    **{role: "".join(row[at : at + 1]).strip() for role, at in columns.items()},
                )
                for line, row in rows
                if row != header
            )
            if labelled := [_with_dates(each) for each in found if each.label]:
                return labelled
            raise InputError("This table of labels has no labels in it. Fill in its rows.")
    return None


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
    answered = row[1].strip().lower() in _YES_NO and not any(row[2:])
    return bool(answered or label_named(row[1]) or "stable" in row[1].lower())


def _with_dates(row: LabelRow) -> LabelRow:
    """In a row with no file, combine the date column with the start and end times of day."""
    if row.file or not (row.date and CLOCK.fullmatch(row.start)):
        return row
    return replace(row, start=joined(row.date, row.start), end=joined(row.date, row.end))


def image_label(row: LabelRow) -> tuple[Label, Split | None]:
    answer = _YES_NO.get(row.label.lower().removesuffix(".0"))
    label = label_named(row.label) if answer is None else Label.of(answer)
    if label is None:
        raise row.error_at_line(f'"{row.label}" is not a label. Use fire or non_fire.')
    if row.split and not split_named(row.split):
        raise row.error_at_line(f'"{row.split}" is not a split. Use train, validation or test.')
    return label, split_named(row.split)


def state_labels(rows: list[LabelRow], options: LogOptions) -> list[StateLabel]:
    """A row's span is two offsets into its file, two dates and times, or the whole file."""
    stamps = Timestamps(numeric=False, heading=rows[0].start_heading if rows else "")
    dated = [stamps.add(row.start) for row in rows]
    for row in (row for row, is_dated in zip(rows, dated, strict=True) if is_dated):
        if not stamps.add(row.end):
            raise row.error_at_line(
                f'the start has a date, so the end needs one too, not "{row.end}".'
            )
    times = zip(*stamps.utc(options).reshape(2, -1).tolist(), strict=True)
    labels = []
    for row, absolute in zip(rows, dated, strict=True):
        if not absolute and not row.file:
            raise row.error_at_line(
                "it needs a file's name, or a start and an end with their dates."
            )
        start_s, end_s = next(times) if absolute else _offsets(row)
        if math.isnan(start_s + end_s):
            raise row.error_at_line(
                "its date does not exist, or its time came twice when the clocks went back. "
                "Correct the date, or add a UTC offset such as +01:00 to the time."
            )
        if not start_s < end_s:
            raise row.error_at_line("the end must come after the start.")
        try:
            labels.append(StateLabel(row.file, State.parse(row.label), start_s, end_s, absolute))
        except InputError as error:
            raise row.error_at_line(str(error)) from None
    _require_agreement(rows, labels)
    return labels


def _require_agreement(rows: list[LabelRow], labels: list[StateLabel]) -> None:
    """Refuse two states for one span: a time column was not recognised, or the table is wrong."""
    firsts: dict[tuple[str, float, float], tuple[int, State]] = {}
    for row, label in zip(rows, labels, strict=True):
        span = label.file, label.start_s, label.end_s
        line, state = firsts.setdefault(span, (row.line, label.state))
        if state is not label.state:
            raise row.error_at_line(
                f"line {line} gives the same stretch of video another state. Remove one, or give "
                'each its own "start" and "end".'
            )


def _offsets(row: LabelRow) -> tuple[float, float]:
    if "frame" in row.start_heading.lower() and (row.start or row.end):
        raise row.error_at_line("its span is in frames. Give the start and the end in seconds.")
    start_s = _offset(row, row.start, 0)
    if row.start and not row.end:
        return start_s, start_s + _offset(row, row.duration, math.inf)
    return start_s, _offset(row, row.end, math.inf)


def _offset(row: LabelRow, text: str, default: float) -> float:
    if not text:
        return default
    if not (match := _OFFSET.fullmatch(text)):
        raise row.error_at_line(f'"{text}" is neither seconds into the file nor a date and time.')
    hours, minutes, seconds = match.groups("0")
    units = (s for form, s in _SECONDS_IN.items() if re.search(form, row.start_heading.lower()))
    unit_s = 1.0 if ":" in text else next(units, 1.0)
    return int(hours) * 3600 + int(minutes) * 60 + float(seconds.replace(",", ".")) * unit_s


class FileIndex:
    """Finds the file that a table names, by its name and then by the most matching folders."""

    def __init__(self, names: Iterable[str]) -> None:
        self._paths = [_normalise(name) for name in names]
        self._named: dict[str, list[int]] = defaultdict(list)
        for number, path in enumerate(self._paths):
            for name in {path.name, path.stem}:
                self._named[name].append(number)

    def find(self, written: str) -> int | None:
        wanted = _normalise(written)

        def shared_folders(number: int) -> int:
            pairs = zip(self._paths[number].parts[-2::-1], wanted.parts[-2::-1], strict=False)
            agreed = [ours == theirs for ours, theirs in pairs]
            return [*agreed, False].index(False)

        ranked = sorted(self._named.get(wanted.name, []), key=shared_folders, reverse=True)
        if len(ranked) > 1 and shared_folders(ranked[0]) == shared_folders(ranked[1]):
            raise InputError(f'Several files are named "{written}". Give its folder too.')
        return ranked[0] if ranked else None


def _normalise(name: str) -> PurePosixPath:
    return PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/").casefold())
