import json
from argparse import ArgumentParser
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from apps.core import command, data_folder
from apps.datasets import command_line as files
from apps.datasets.importing.remembered import Choices, RememberedChoices
from apps.datasets.models import Dataset, DatasetKind
from apps.plant.models import Site
from ml.readers.file_kinds import TABLE_SUFFIXES
from ml.readers.inspection import inspect_path
from ml.readers.log.options import LogOptions
from ml.readers.mapping import TableMapping
from ml.readers.sources import Source, walk


class Command(command.Command):
    help = "Show how FlameWeb reads a video, a log, a table of labels or a set of images, as JSON."
    installation = command.Installation.OPTIONAL

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("path", type=Path, help="a file, a folder or a zip")
        files.add_log_arguments(parser)
        files.add_file_arguments(parser)

    def handle(self, *, path: Path, tag: str, **options: Any) -> str:
        installed = data_folder.holds_an_installation()
        zone = (Site.current() if installed else Site()).time_zone
        names = files.file_settings(options)
        given = TableMapping(**names.pop("label_mapping") | files.log_mapping(options))
        memories = [RememberedChoices(Dataset(kind=kind)) for kind in DatasetKind if installed]

        @cache
        def choices_for(source: Source) -> Choices:
            if given.roles or given.meanings:
                return Choices(given)
            recalled = (each.for_file(source.path) for each in memories)
            choices = next((each for each in recalled if each.source), Choices())
            if choices.source:
                self.note(f"Read with the choices that were made for {choices.source}.")
            return choices._replace(mapping=replace(choices.mapping, **given.as_json()))

        is_table = path.is_file() and path.suffix.lower() in TABLE_SUFFIXES
        own = choices_for(walk([path])[0]) if is_table else Choices()
        settings: dict[str, Any] = (
            {"time_zone": zone} | own.log_settings | files.log_settings(options)
        )
        found = inspect_path(
            path,
            site_zone=zone,
            tag=tag,
            options=LogOptions(**settings),
            mapping_for=lambda source: choices_for(source).mapping,
            **names,
        )
        return json.dumps(found, indent=2, ensure_ascii=False)
