import json
from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path
from typing import Any

from apps.core import command, data_folder
from apps.datasets.command_line import add_log_arguments, log_settings
from apps.plant.models import Site
from ml.readers.inspection import inspect_path
from ml.readers.log.options import LogOptions


class Command(command.Command):
    help = "Show how FlameWeb reads a video, a log, a table of labels or a set of images, as JSON."
    installation = command.Installation.OPTIONAL

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("path", type=Path, help="a file, a folder or a zip")
        add_log_arguments(parser)

    def handle(self, *, path: Path, tag: str, **options: Any) -> str:
        zone = (Site.current() if data_folder.holds_an_installation() else Site()).time_zone
        log_options = replace(LogOptions(time_zone=zone), **log_settings(options))
        found = inspect_path(path, site_zone=zone, tag=tag, options=log_options)
        return json.dumps(found, indent=2, ensure_ascii=False)
