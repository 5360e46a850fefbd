from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.files import File

from apps.accounts import command
from apps.datasets.downloads import zipped
from apps.jobs.foreground import run_here
from apps.registry import services, transfer
from apps.registry.models import ModelKind, ModelVersion


class Command(command.Command):
    help = "Carry a model version from one installation to another."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(required=True, dest="action")
        export = actions.add_parser("export", help="write a version to a zip")
        export.add_argument("kind", choices=ModelKind.values)
        export.add_argument("model", help="NAME, NAME:3 or NAME@production")
        for action in (export, actions.add_parser("import", help="add an exported version")):
            action.add_argument("file", type=Path, metavar="FILE.zip")

    def handle(self, *, action: str, file: Path, **options: Any) -> str:
        if action == "export":
            version = services.find_version(options["kind"], options["model"])
            with file.open("xb") as output:
                output.writelines(zipped(transfer.members(version)))
            return f"Wrote {version} to {file}."
        with file.open("rb") as content:
            job = run_here(lambda: services.start_import(File(content, file.name), user=None))
        version = ModelVersion.objects.get(pk=job.result["version"])
        return f"Saved {version.name}:{version.number}."
