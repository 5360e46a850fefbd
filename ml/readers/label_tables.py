"""Tables of labels: a class for each image, or a state for each video or time span."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path, PurePosixPath

from ml.burner.states import State
from ml.errors import InputError
from ml.fire.examples import Label, Split
from ml.readers.folders import label_named, split_named
from ml.readers.log.options import LogOptions
from ml.readers.log.stamps import Stamps
from ml.readers.tables import Row, read_rows

_HEADINGS = {
    "file": re.compile(r"(file|image|img|video|clip|source|path)(name|path|id|file)?|name"),
    "label": re.compile(r"(flame|burner)?(state|label|class|category|target)(name)?|(is)?fire"),
    "start": re.compile(r"(start|from|begin)(time|offset)?(s|sec|seconds)?"),
    "end": re.compile(r"(end|to|until|stop)(time|offset)?(s|sec|seconds)?"),
    "split": re.compile(r"split|set|subset"),
}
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

    def fault(self, text: str) -> InputError:
        return InputError(f"Line {self.line}: {text}")


@dataclass(frozen=True)
class StateLabel:
    file: str
    state: State
    start_s: float
    end_s: float
    absolute: bool
    """Whether the two count from 1970 in UTC, and not from the start of the file."""


def read_label_rows(path: Path) -> list[LabelRow] | None:
    """The rows of a table of labels, or None if it is some other table."""
    rows: Iterator[tuple[int, Row]] = enumerate(read_rows(path), 1)
    for line, row in islice(rows, 20):
        columns = _columns(row)
        if _is_unheaded_label(row):
            columns, rows = {"file": 0, "label": 1}, chain([(line, row)], rows)
        if "label" in columns and ("file" in columns or {"start", "end"} <= columns.keys()):
            found = (
                LabelRow(
                    line,
                    **{role: "".join(row[at : at + 1]).strip() for role, at in columns.items()},
                )
                for line, row in rows
            )
            return [each for each in found if each.label]
    return None


def _columns(header: Row) -> dict[str, int]:
    names = ["".join(filter(str.isalpha, cell.lower())) for cell in header]
    return {
        role: at
        for role, form in _HEADINGS.items()
        for at, name in reversed(list(enumerate(names)))
        if form.fullmatch(name)
    }


def _is_unheaded_label(row: Row) -> bool:
    named = len(row) > 1 and re.search(r"\.[a-z][a-z\d]{1,3}$", row[0].strip().lower())
    return bool(named and (label_named(row[1]) or "stable" in row[1].lower()))


def image_label(row: LabelRow) -> tuple[Label, Split | None]:
    answer = _YES_NO.get(row.label.lower())
    label = label_named(row.label) if answer is None else Label.of(answer)
    if label is None:
        raise row.fault(f'"{row.label}" is not a label. Use fire or non_fire.')
    if row.split and not split_named(row.split):
        raise row.fault(f'"{row.split}" is not a split. Use train, validation or test.')
    return label, split_named(row.split)


def state_labels(rows: list[LabelRow], options: LogOptions) -> list[StateLabel]:
    """A row's span is two offsets into its file, two dates and times, or the whole file."""
    stamps = Stamps(counted=False)
    dated = [stamps.add(row.start) for row in rows]
    for row in (row for row, is_dated in zip(rows, dated, strict=True) if is_dated):
        if not stamps.add(row.end):
            raise row.fault(f'the start has a date, so the end needs one too, not "{row.end}".')
    times = zip(*stamps.utc(options).reshape(2, -1).tolist(), strict=True)
    labels = []
    for row, absolute in zip(rows, dated, strict=True):
        if not absolute and not row.file:
            raise row.fault("it needs a file's name, or a start and an end with their dates.")
        start_s, end_s = (
            next(times)
            if absolute
            else (_offset(row, row.start, 0), _offset(row, row.end, math.inf))
        )
        if not start_s < end_s:
            raise row.fault("the end must come after the start.")
        try:
            labels.append(StateLabel(row.file, State.parse(row.label), start_s, end_s, absolute))
        except InputError as error:
            raise row.fault(str(error)) from None
    return labels


def _offset(row: LabelRow, text: str, default: float) -> float:
    if not text:
        return default
    if not (match := _OFFSET.fullmatch(text)):
        raise row.fault(f'"{text}" is neither seconds into the file nor a date and time.')
    hours, minutes, seconds = match.groups("0")
    return int(hours) * 3600 + int(minutes) * 60 + float(seconds.replace(",", "."))


class FileIndex:
    """Finds the file that a table means, given more or less of its path than the set has."""

    def __init__(self, names: Iterable[str]) -> None:
        self._paths = [_tidy(name) for name in names]
        self._named: dict[str, list[int]] = defaultdict(list)
        for number, path in enumerate(self._paths):
            for name in {path.name, path.stem}:
                self._named[name].append(number)

    def find(self, written: str) -> int | None:
        wanted = _tidy(written)

        def shared_folders(number: int) -> int:
            pairs = zip(self._paths[number].parts[-2::-1], wanted.parts[-2::-1], strict=False)
            agreed = [ours == theirs for ours, theirs in pairs]
            return [*agreed, False].index(False)

        ranked = sorted(self._named.get(wanted.name, []), key=shared_folders, reverse=True)
        if len(ranked) > 1 and shared_folders(ranked[0]) == shared_folders(ranked[1]):
            raise InputError(f'Several files are named "{written}". Give its folder too.')
        return ranked[0] if ranked else None


def _tidy(name: str) -> PurePosixPath:
    return PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/").casefold())
