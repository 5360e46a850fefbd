"""Reading a table's file, and recording on its row how that went."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from apps.datasets.models import CoalLog, DatasetKind, TableFile
from apps.plant.models import Site
from ml.errors import InputError
from ml.readers.label_headings import is_header
from ml.readers.label_tables import LabelTable
from ml.readers.log.series import Series
from ml.readers.log.summary import downsample_for_plot, summarise
from ml.readers.log.units import conversion
from ml.readers.mapping import PreviewColumn, QuestionError, Role, TableMapping
from ml.readers.preview import preview_of, preview_without_roles
from ml.readers.tables import Table

if TYPE_CHECKING:
    from ml.readers.log.reading import Log

LIKELY_TAG = re.compile(r"coal|feeder|kohle|煤|給炭", re.IGNORECASE)
NO_LABELS = "A table of labels needs a column of file names and a column of labels."


def describe_labels(table: TableFile, labels: LabelTable) -> None:
    """Call this once the labels have been matched to files, which can add a question."""
    rows = Table(labels.source.path, labels.mapping, is_header)
    table.preview = preview_of(rows, labels.reading) | {"converted": labels.converted}
    table.mapping = labels.mapping.as_json()  # a list of classes may have added to it
    table.class_meanings = labels.class_meanings or table.class_meanings
    table.holds_labels, table.problem = True, " ".join(labels.reading.questions)


def describe_other(table: TableFile) -> None:
    """For a table in an image set in which no labels were found."""
    assert table.dataset.kind == DatasetKind.IMAGES
    table.holds_labels, table.problem = False, NO_LABELS
    mapping = replace(table.table_mapping, roles={})
    table.preview = preview_without_roles(table.stored.path, mapping)
    with suppress(InputError):
        reader = _open_log(table, mapping)
        given = table.table_mapping.roles
        columns = [
            PreviewColumn(name=each.name, role=Role(given.get(each.name, Role.IGNORED)))
            for each in reader.reading.columns
        ]
        table.preview = preview_of(reader.table, replace(reader.reading, columns=columns))


def describe_log(table: TableFile, log: CoalLog, *, guess_tag: bool) -> None:
    """Set the log's summary and outline, or its `problem` if it cannot be used."""
    assert log.dataset.burner is not None
    table.holds_labels, table.read_for_unit = False, log.dataset.burner.unit
    log.summary, log.outline, log.problem, reader = {}, [], "", None
    earlier_tags, log.tags = log.tags, []
    try:
        reader = _open_log(table, table.table_mapping)
        log.tags = reader.tags
        if not log.tag and guess_tag:
            likely = list(filter(LIKELY_TAG.search, log.tags))
            log.tag = likely[0] if len(likely) == 1 else ""
        elif log.tag not in log.tags:
            log.tag = _decoded_anew(log, earlier_tags)
        series = _with_remembered_unit(table, _series(table, log, reader), reader.stated_unit)
        log.tags = reader.tags
        log.tag, log.outline = series.tag, downsample_for_plot(series)
        log.summary = summarise(series, Site.current().zone) | {"stated_unit": reader.stated_unit}
        conversion(series.unit, table.read_for_unit)
    except InputError as error:
        log.problem = str(error)
    table.problem = log.problem
    if reader:
        table.preview = preview_of(reader.table, reader.reading)
    else:
        table.preview = preview_without_roles(table.stored.path, table.table_mapping)


def _open_log(table: TableFile, mapping: TableMapping) -> "Log":
    from ml.readers.log.reading import Log  # an import with no tables need not load polars

    return Log(table.stored.path, mapping)


def _decoded_anew(log: CoalLog, earlier_tags: list[str]) -> str:
    """The tag in the same place, if all that has changed is the encoding."""
    if not log.tag.isascii() and log.tag in earlier_tags and len(earlier_tags) == len(log.tags):
        return str(log.tags[earlier_tags.index(log.tag)])
    return log.tag


def _series(table: TableFile, log: CoalLog, reader: "Log") -> Series:
    try:
        return reader.series(log.tag, log.options)
    except QuestionError as question:
        if not (answer := table.remembered_answers.pop(question.setting, None)):
            raise
        log.settings[question.setting] = answer
        return _series(table, log, reader)


def _with_remembered_unit(table: TableFile, series: Series, stated_unit: str) -> Series:
    """A remembered unit replaces only the same stated unit, or the same tag's lack of one."""
    answers = table.remembered_answers
    same = stated_unit == answers.get("stated_unit") and (
        stated_unit or series.tag == answers["tag"]
    )
    if same and "unit" in answers:
        return replace(series, unit=table.mapping.setdefault("unit", answers.pop("unit")))
    return series
