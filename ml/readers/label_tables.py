"""Reading a table of labels into rows, and keeping account of the rows that cannot be used."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

from ml.errors import InputError
from ml.labels import Label
from ml.readers.class_names import ClassMeaning
from ml.readers.file_matching import FileId
from ml.readers.folder_labels import FolderLabels
from ml.readers.label_doubts import doubts_about_unused_columns
from ml.readers.label_headings import find_heading, is_header
from ml.readers.label_roles import LabelRoles
from ml.readers.label_values import LabelColumn, TableKind, is_smoke_heading
from ml.readers.limits import limits
from ml.readers.log.numbers import decimal_mark_of, parse_numbers
from ml.readers.log.options import DecimalMark
from ml.readers.log.timestamps import CLOCK, joined
from ml.readers.mapping import PreviewColumn, Reading, Role, TableMapping, quoted
from ml.readers.sources import Skipped, Source
from ml.readers.tables import Row, Table

ORIGIN_HEADING = "annotation_file"
"""Only a table that was converted from an annotation format has this column."""
MAX_EXPLAINED_ROWS = 5
MAX_PREVIEW_VALUES = 50
COLUMNS_PER_ROW = 8
"""A wider row counts as several towards the limit on rows."""
_SECONDS_IN = {r"[\W_]ms\b": 0.001, r"min(s|utes)?\b": 60.0}
_CLOCK_OFFSET = re.compile(r"(?:(\d+):)?(\d+):(\d+(?:[.,]\d+)?)")
_SHA256 = re.compile(r"[0-9a-fA-F]{64}")
_TEXT_ROLES = (
    *(Role.FILE, Role.SHA256, Role.OFFSET, Role.SPLIT, Role.LABELLED_AT),
    *(Role.START, Role.END, Role.DURATION, Role.DATE, Role.FRAME_RATE),
)
"""The roles that are fields of a LabelRow."""


@dataclass(frozen=True, slots=True)
class LabelRow:
    """The text of a row's cells."""

    line: int
    labels: tuple[str, ...]
    """One for each of the table's `label_columns`."""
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
    box: tuple[str, ...] = ()
    """One for each of the table's `box_parts`."""
    origin: str = ""
    """The annotation file that the row was converted from."""

    @property
    def file_id(self) -> FileId:
        return FileId(self.file, self.sha256.lower() if _SHA256.fullmatch(self.sha256) else "")


@dataclass(kw_only=True)
class LabelTable:
    source: Source
    mapping: TableMapping
    kind: TableKind
    heading_row: int
    roles: dict[str, Role]
    """Of every column, in order."""
    label_columns: list[LabelColumn]
    box_parts: tuple[str, ...]
    rows: list[LabelRow]
    problems: dict[int, str] = field(default_factory=dict)
    """Why each skipped row could not be used, by its line."""
    doubtful_columns: set[str] = field(default_factory=set)
    class_meanings: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each column, the meanings of class numbers that a list such as classes.txt gave."""
    _questions: list[str] = field(default_factory=list)
    _in_question: dict[int, str] = field(default_factory=dict)
    """Why a row must wait for the answer to a question, by its line."""

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def converted(self) -> bool:
        return ORIGIN_HEADING in self.roles

    @cached_property
    def start_heading(self) -> str:
        """The start column's heading, which gives the unit or time zone of the start and end."""
        return next((name for name, role in self.roles.items() if role is Role.START), "")

    @property
    def reading(self) -> Reading:
        """Matching the table to images can add a question, if their folders contradict it."""
        values = {column.name: _preview_values(column) for column in self.label_columns}
        columns = [
            PreviewColumn(
                name=name,
                role=role,
                meanings=values.get(name, {}),
                in_question=name in self.doubtful_columns,
            )
            for name, role in self.roles.items()
        ]
        unknown = [_unknown_values(column) for column in self.label_columns if column.unknown]
        questions = [*self._questions, *unknown]
        return Reading(heading_row=self.heading_row, columns=columns, questions=questions)

    def meanings(self, row: LabelRow) -> list[ClassMeaning | None]:
        """What each of the row's labels says, or None for one that is not known."""
        if row.line in self._in_question:
            raise InputError(self._in_question[row.line])
        cells = zip(self.label_columns, row.labels, strict=True)
        return [column.meanings[cell] for column, cell in cells if cell]

    def unknown_label(self, row: LabelRow) -> InputError:
        """The error for a row whose label is not known, or is of the wrong kind."""
        cells = [pair for pair in zip(self.label_columns, row.labels, strict=True) if pair[1]]
        column, cell = min(cells, key=lambda pair: pair[0].meanings[pair[1]] is not None)
        value = column.name if self.kind is TableKind.FLAGS else cell
        if self.kind is TableKind.STATES:
            cause = f'"{value}" is not a state. Use stable, semi_stable or unstable.'
        elif self.kind is TableKind.CLASSES and is_smoke_heading(column.name):
            cause = f'"{value}" does not say whether there is smoke. Use true or false.'
        elif self.kind is TableKind.CLASSES:
            cause = f'"{value}" is not a label. Use fire, non_fire or unclear.'
        else:
            cause = f'the class "{value}" is not known. Say what it means.'
        return InputError(cause)

    def ask(self, question: str, rows: Iterable[LabelRow] = (), reason: str = "") -> None:
        self._questions.append(question)
        self._in_question |= {row.line: reason for row in rows}

    def check_numbers(self, folder_labels: Sequence[tuple[LabelRow, Label | None]]) -> None:
        """Stop taking 1 for fire, if the folders of the rows' images mostly say the opposite."""
        for at, column in enumerate(self.label_columns):
            agreeing = [
                meaning.label == label
                for row, label in folder_labels
                if label and row.labels[at] in column.guessed_numbers
                if (meaning := column.meanings[row.labels[at]]) and meaning.label
            ]
            if agreeing.count(False) > max(agreeing.count(True), 1):
                column.meanings.update(dict.fromkeys(column.guessed_numbers))
                self.ask(
                    f'If 1 meant fire in the column "{column.name}", the table would contradict '
                    "the folders of its images. Say what 0 and 1 mean."
                )

    @property
    def is_export(self) -> bool:
        return not self.converted and any(row.sha256 or row.labelled_at for row in self.rows)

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
            rival = "another annotation" if self.converted else f"line {other}"
            self.problems[line] = f"{rival} gives the same {what} another label. {advice}"
        return False

    def skipped(self) -> list[Skipped]:
        """One notice for all the skipped rows and open questions, if there are any."""
        sentences = []
        if self.problems:
            explained = sorted(self.problems)[:MAX_EXPLAINED_ROWS]
            origins = {row.line: row.origin for row in self.rows if row.line in explained}
            sentences = [f"Rows skipped: {len(self.problems):,} of {len(self.rows):,}."]
            sentences += [f"{origins[n] or f'Line {n}'}: {self.problems[n]}" for n in explained]
            if more := len(self.problems) - len(explained):
                sentences.append(f"Skipped rows that are not listed here: {more:,}.")
        sentences += self._questions
        return [Skipped(self.name, " ".join(sentences))] if sentences else []

    def require_a_usable_row(self) -> None:
        if len(self.problems) == len(self.rows) and (notices := self.skipped()):
            raise InputError(notices[0].reason)


def read_label_table(
    path: Path, name: str, mapping: TableMapping = TableMapping()
) -> LabelTable | None:
    """A table of labels, or None if it is some other table."""
    file = Table(path, mapping, is_header)
    if not file.head or (heading := find_heading(file.head, mapping)) is None:
        return None
    data = islice(enumerate(file.rows(), 1), heading.first_data_line - 1, None)
    headings, limit = _padded(heading.cells, max(map(len, file.head))), limits()
    weight = math.ceil(len(headings) / COLUMNS_PER_ROW)
    filled = ((line, row) for line, row in data if any(row) and row != heading.cells)
    written = dict(islice(filled, limit.label_rows // weight + 1))
    limit.check("label_rows", len(written) * weight, "rows of labels or more")
    cells = {line: _trimmed(_padded(row, len(headings))) for line, row in written.items()}
    roles = LabelRoles(
        headings, list(cells.values()), mapping, one_hot=name.endswith("_classes.csv")
    )
    rows = _label_rows(roles, cells, written)
    table = LabelTable(
        source=Source(name, path),
        mapping=mapping,
        kind=roles.kind,
        heading_row=heading.line,
        roles=dict(zip(roles.names, roles.roles, strict=True)),
        label_columns=[
            LabelColumn.read(column, roles.counts[at], roles.kind, mapping.meanings.get(column, {}))
            for at in roles.columns(Role.LABEL)
            for column in [roles.names[at]]
        ],
        box_parts=tuple(roles.box),
        rows=rows,
    )
    if problem := _why_unusable(roles, rows):
        table.rows = []
        table.ask(problem)
    if any(column.guessed_numbers for column in table.label_columns):
        paths = [row.file.replace("\\", "/") for row in table.rows]
        labels = map(FolderLabels(paths).label, paths)
        table.check_numbers(list(zip(table.rows, labels, strict=True)))
    for doubt in doubts_about_unused_columns(roles, table.label_columns, cells):
        table.doubtful_columns.update(doubt.columns)
        table.ask(
            doubt.question, [row for row in table.rows if row.line in doubt.lines], doubt.reason
        )
    return table


def _padded(row: Row, width: int) -> Row:
    return row[:width] + [""] * (width - len(row))


def _trimmed(row: Row) -> Row:
    return [unicodedata.normalize("NFKC", cell).strip() for cell in row]


def _label_rows(
    roles: LabelRoles, cells: Mapping[int, Row], written: Mapping[int, Row]
) -> list[LabelRow]:
    columns = {role.value: at for role in _TEXT_ROLES for at in roles.columns(role)[:1]}
    if ORIGIN_HEADING in roles.names:
        columns["origin"] = roles.names.index(ORIGIN_HEADING)
    label_columns, rows = roles.columns(Role.LABEL), []
    for line, row in cells.items():
        labels = tuple(row[at] for at in label_columns)
        # In a table of boxes, a row with no class stands for an image with no objects.
        if any(labels) or roles.kind is TableKind.BOXES:
            text = {role: row[at] for role, at in columns.items()}
            if text.get("file"):
                # Spaces may be all that tells two names apart.
                text["file"] = written[line][columns["file"]]
            box = tuple(row[at] for at in roles.box.values())
            rows.append(_with_dates(LabelRow(line, labels, box=box, **text)))
    return rows


def _with_dates(row: LabelRow) -> LabelRow:
    """In a row with no file, combine the date column with the start and end times of day."""
    if row.file or not (row.date and CLOCK.fullmatch(row.start)):
        return row
    return replace(row, start=joined(row.date, row.start), end=joined(row.date, row.end))


def _why_unusable(roles: LabelRoles, rows: Sequence[LabelRow]) -> str:
    if not roles.columns(Role.LABEL):
        heading = "state" if roles.kind is TableKind.STATES else "label"
        return (
            f'No column is headed "{heading}", and none holds known {heading}s. Rename the column '
            "that holds them, or give it the role of label."
        )
    if not (roles.columns(Role.FILE) or roles.columns(Role.START)):
        return "No column names the files. Give the role of file to the one that does."
    if roles.columns(Role.BOX) and not roles.box:
        return "A box needs four columns: left, top, right and bottom. Give those the role of box."
    if not rows and any(roles.counts):
        return "This table of labels has no labels in it. Fill in its rows."
    return ""


def _preview_values(column: LabelColumn) -> dict[str, str]:
    """If there are too many to show, the unknown ones come first."""
    shown = set(
        [*column.unknown, *(v for v, m in column.meanings.items() if m)][:MAX_PREVIEW_VALUES]
    )
    return {v: m.meaning.value if m else "" for v, m in column.meanings.items() if v in shown}


def _unknown_values(column: LabelColumn) -> str:
    return (
        f'The column "{column.name}" holds values that are not known: {quoted(column.unknown)}. '
        "Say what each means."
    )
