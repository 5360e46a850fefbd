"""The form in which a person corrects how a table is read."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from django import forms
from django.core.paginator import Paginator

from apps.datasets.forms import DETECT
from apps.datasets.models import DatasetKind, TableFile
from ml.readers.mapping import ENCODINGS, Meaning, Role, TableMapping

COLUMNS_PER_PAGE = 60
MAX_MEANINGS = 500
ROLES: dict[DatasetKind, dict[str, tuple[Role, ...]]] = {
    DatasetKind.CAMPAIGN: {
        "Coal-rate log": (Role.TIME, Role.TAG, Role.VALUE, Role.QUALITY, Role.UNIT),
        "Labels": (Role.FILE, Role.LABEL, Role.START, Role.END, Role.DURATION, Role.DATE),
    },
    DatasetKind.IMAGES: {"Labels": (Role.FILE, Role.LABEL, Role.SPLIT, Role.OFFSET, Role.BOX)},
}
QUALITIES = (Meaning.GOOD, Meaning.BAD)
LABELS = {
    DatasetKind.CAMPAIGN: (Meaning.STABLE, Meaning.SEMI_STABLE, Meaning.UNSTABLE, Meaning.IGNORED),
    DatasetKind.IMAGES: (
        Meaning.FIRE,
        Meaning.SMOKE,
        Meaning.NON_FIRE,
        Meaning.UNCLEAR,
        Meaning.IGNORED,
    ),
}
WORDS = {"semi_stable": "Semi-stable", "non_fire": "Not fire", "unclear": "Can't tell"}


def _choices(values: Any) -> list[tuple[str, str]]:
    return [(value, WORDS.get(value, value.replace("_", " ").capitalize())) for value in values]


class MappingForm(forms.Form):
    sheet = forms.ChoiceField(required=False)
    encoding = forms.ChoiceField(
        required=False, help_text="Choose another if the headings look garbled."
    )
    heading_row = forms.IntegerField(
        required=False, min_value=0, help_text="The row that names the columns, or 0 if none does."
    )
    unit = forms.CharField(
        label="Unit of the coal rate",
        required=False,
        max_length=40,
        help_text="Such as t/h, kg/s or short ton/h. Leave it empty to use the unit in the file.",
    )

    def __init__(self, table: TableFile, page: str | None, data: Any = None) -> None:
        """A wide table's columns are shown a page at a time."""
        preview, self._table, kind = table.preview, table, DatasetKind(table.dataset.kind)
        initial = table.mapping | {key: preview.get(key) for key in ("sheet", "heading_row")}
        super().__init__(data, initial=initial)
        self.page = Paginator(preview.get("columns", []), COLUMNS_PER_PAGE).get_page(page)
        self._meanings: dict[str, tuple[str, str]] = {}
        self._offer_file_settings(preview)
        if kind != DatasetKind.CAMPAIGN or table.holds_labels:
            del self.fields["unit"]
        self.settings = list(self)
        for number, column in enumerate(self.page):
            offered = [(group, _choices(roles)) for group, roles in ROLES[kind].items()]
            others = {column["role"], Role.IGNORED}.difference(*ROLES[kind].values())
            self.fields[f"role_{number}"] = forms.ChoiceField(
                choices=[*offered, *_choices(sorted(others))],
                initial=column["role"],
                widget=forms.Select({"aria-label": f"Role of {column['name']}"}),
            )
            meanings = QUALITIES if column["role"] == Role.QUALITY else LABELS[kind]
            self._offer_meanings(column, meanings)

    def _offer_file_settings(self, preview: dict[str, Any]) -> None:
        sheet, encoding = self.fields["sheet"], self.fields["encoding"]
        sheet.choices = [(name, name) for name in preview.get("sheets", [])]  # type: ignore[attr-defined]
        if not preview.get("sheet"):
            del self.fields["sheet"]
        if used := preview.get("encoding"):
            chosen, name = self._table.table_mapping.encoding, ENCODINGS.get(used, used.upper())
            first = {"": DETECT[1], chosen: name} if chosen else {"": f"Detected: {name}"}
            encoding.choices = list((first | ENCODINGS).items())  # type: ignore[attr-defined]
        else:
            del self.fields["encoding"]

    def _offer_meanings(self, column: dict[str, Any], offered: tuple[Meaning, ...]) -> None:
        for value, meaning in sorted(column["meanings"].items()):
            if len(self._meanings) < MAX_MEANINGS:
                name = f"meaning_{len(self._meanings)}"
                self._meanings[name] = column["name"], value
                self.fields[name] = forms.ChoiceField(
                    label=f"{column['name']}: {value}",
                    choices=[
                        ("", "Let FlameWeb decide" if meaning else "Choose"),
                        *_choices(dict.fromkeys(filter(None, [*offered, meaning]))),
                    ],
                    initial=meaning,
                    required=False,
                )

    @property
    def roles(self) -> list[tuple[str, forms.BoundField]]:
        return [(column["name"], self[f"role_{n}"]) for n, column in enumerate(self.page)]

    @property
    def meanings(self) -> list[forms.BoundField]:
        return [self[name] for name in self._meanings]

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """The first rows, in this page's columns."""
        first = max(self.page.start_index() - 1, 0)
        for row in self._table.preview.get("rows", []):
            width = len(self.page) or min(len(row["cells"]), COLUMNS_PER_PAGE)
            yield row["line"], (row["cells"][first : first + width] + [""] * width)[:width]

    def mapping(self) -> TableMapping:
        """The table's mapping with this form's changes. Call it on a valid form."""
        given, mapping = self.cleaned_data, self._table.table_mapping
        mapping = replace(mapping, unit=given.get("unit", ""))
        names = ("sheet", "encoding", "heading_row")
        if changed := {name: given[name] for name in names if name in self.changed_data}:
            # The columns that the form showed are no longer the table's.
            stale: dict[str, Any] = {"heading_row": None} if "sheet" in changed else {}
            return replace(mapping, roles={}, meanings={}, **stale | changed)
        return replace(mapping, roles=self._roles(), meanings=self._chosen_meanings())

    def _roles(self) -> dict[str, str]:
        """Only what a person decided is kept, so that later files are still asked about the rest.

        Giving a column a role also confirms the others that show that role.
        """
        roles = dict(self._table.table_mapping.roles)
        shown = [(column, self.cleaned_data[f"role_{n}"]) for n, column in enumerate(self.page)]
        chosen = {role for column, role in shown if role != column["role"]} - {Role.IGNORED}
        for column, role in shown:
            if role != column["role"] or role in chosen or column["in_question"]:
                roles[column["name"]] = role
        return roles

    def _chosen_meanings(self) -> dict[str, dict[str, str]]:
        """Only changes are kept: a guess that 1 means fire must be checked again in each file."""
        meanings = {name: dict(own) for name, own in self._table.table_mapping.meanings.items()}
        for name, (column, value) in self._meanings.items():
            if name in self.changed_data:
                meanings.setdefault(column, {})[value] = self.cleaned_data[name]
        kept = {name: {v: m for v, m in own.items() if m} for name, own in meanings.items()}
        return {name: own for name, own in kept.items() if own}
