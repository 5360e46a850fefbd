"""The tables that an import finds, each with the choices that apply to it."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from apps.datasets.importing.remembered import Choices, RememberedChoices, remember
from apps.datasets.importing.table_previews import describe_labels, describe_other
from apps.datasets.models import Dataset, DatasetKind, StoredFile, TableFile
from apps.datasets.storage.staging import StagedWrite
from ml.readers.file_scan import FileScan
from ml.readers.mapping import TableMapping
from ml.readers.sources import Source


class TableFiles:
    def __init__(
        self, dataset: Dataset, stored: dict[Path, StoredFile], given: dict[str, Any] | None = None
    ) -> None:
        """`given` is a command's mapping for every table of labels."""
        self._dataset, self._stored, self._given = dataset, stored, given
        self._remembered = RememberedChoices(dataset)
        self._earlier = {table.stored_id: table for table in dataset.tables.all()}
        self._found: dict[str, tuple[TableFile, Choices]] = {}
        self._chosen: set[str] = set()

    def add(self, source: Source, given: dict[str, Any] | None = None) -> tuple[TableFile, Choices]:
        """A file that the dataset already has keeps its row, and its choices."""
        file = self._stored[source.path]
        if given or file.pk not in self._found:
            if table := self._earlier.get(file.pk):
                choices = Choices(table.table_mapping, source=table.remembered_from)
            else:
                table = TableFile(dataset=self._dataset, name=source.name, stored=file)
                whole = given and given.keys() & {"roles", "meanings"}
                choices = Choices() if whole else self._remembered.for_file(source.path)
                table.remembered_answers = choices.answers
            if given:
                choices = choices._replace(mapping=replace(choices.mapping, **given))
                self._chosen.add(file.pk)
            table.mapping, table.remembered_from = choices.mapping.as_json(), choices.source
            self._found[file.pk] = table, choices
        return self._found[file.pk]

    def mapping_for(self, source: Source) -> TableMapping:
        """A campaign's command gives its mapping only to the table that it names."""
        images = self._dataset.kind == DatasetKind.IMAGES
        return self.mapping_for_labels(source) if images else self.add(source)[1].mapping

    def mapping_for_labels(self, source: Source) -> TableMapping:
        return self.add(source, self._given)[1].mapping

    def describe_labels(self, scan: FileScan) -> None:
        for labels in scan.label_tables:
            describe_labels(self.add(labels.source)[0], labels)
        if self._dataset.kind == DatasetKind.IMAGES:
            for source in scan.logs:
                describe_other(self.add(source)[0])

    def save(self, stage: StagedWrite) -> None:
        """Tables that were not read, or that have nothing to show, are left out."""
        tables = [table for table, _ in self._found.values() if table.preview or table.log]
        for table in tables:
            if table.pk:
                stage.on_reveal(table.save)
            if table.stored_id in self._chosen:
                stage.on_reveal(partial(remember, table, with_settings=False))
        stage.insert([table for table in tables if not table.pk])
