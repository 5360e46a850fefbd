"""Remembering a person's choices for a table, for the next one with the same headings."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from apps.datasets.importing.coal_logs import default_settings
from apps.datasets.models import Dataset, RememberedMapping, TableFile
from ml.readers.heading_matching import HeadingMatcher
from ml.readers.label_values import NO_ANNOTATION_FILE
from ml.readers.mapping import TableMapping

TAG_SETTINGS = ("valid_low", "valid_high", "hold_s")
"""Like the tag itself, these are remembered only for the same burner."""
ANSWERS = ("date_order", "decimal_mark")
"""These are used only for a file that is in doubt, since they would override what it shows."""


class Choices(NamedTuple):
    mapping: TableMapping = TableMapping()
    tag: str = ""
    log_settings: dict[str, Any] = {}
    answers: dict[str, Any] = {}
    source: str = ""
    """The name of the file that they were remembered from."""


class RememberedChoices:
    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset

    def for_file(self, path: Path) -> Choices:
        matcher = HeadingMatcher(path)
        for row in self._rows:
            if (mapping := matcher.fitted(row.headings, TableMapping(**row.mapping))) is None:
                continue
            own = row.burner_id == self._dataset.burner_id
            left_out = ANSWERS if own else (*ANSWERS, *TAG_SETTINGS)
            settings = {k: v for k, v in row.log_settings.items() if k not in left_out}
            answers = {k: v for k, v in row.log_settings.items() if k in ANSWERS}
            if mapping.unit and (own or row.stated_unit):
                answers |= {"unit": mapping.unit, "stated_unit": row.stated_unit, "tag": row.tag}
            return Choices(
                replace(mapping, unit=""), row.tag if own else "", settings, answers, str(row)
            )
        return Choices()

    @cached_property
    def _rows(self) -> list[RememberedMapping]:
        """The latest first, and those of this burner before any others."""
        rows = RememberedMapping.objects.filter(kind=self._dataset.kind)
        return sorted(rows, key=lambda row: row.burner_id != self._dataset.burner_id)


def remember(table: TableFile, *, with_settings: bool = True) -> None:
    """Keep the choices for a table that has been read without a problem."""
    if table.problem or not (headings := table.preview.get("headings")):
        return
    row = RememberedMapping(
        kind=table.dataset.kind,
        headings=headings,
        burner_id=table.dataset.burner_id,
        file_name=table.name,
        mapping=_reusable(table),
    )
    if log := table.log:
        defaults = default_settings()
        changed = {name: value for name, value in log.settings.items() if value != defaults[name]}
        row.log_settings = changed if with_settings else {}
        row.tag, row.stated_unit = log.tag, log.summary["stated_unit"]
    RememberedMapping.objects.filter(kind=row.kind, headings=headings, burner=row.burner).delete()
    if table.log or row.mapping:
        row.save()


def forget(table: TableFile) -> None:
    headings = table.preview.get("headings", [])
    RememberedMapping.objects.filter(kind=table.dataset.kind, headings=headings).delete()


def _reusable(table: TableFile) -> dict[str, Any]:
    """All annotation sets get the same headings, but each numbers its classes in its own way."""
    if not table.preview.get("converted"):
        return dict(table.mapping)
    meanings = {
        column: {value: meaning for value, meaning in own.items() if _is_name(value)}
        for column, own in table.table_mapping.meanings.items()
    }
    return {"meanings": meanings} if any(meanings.values()) else {}


def _is_name(value: str) -> bool:
    return not value.isdecimal() and value != NO_ANNOTATION_FILE
