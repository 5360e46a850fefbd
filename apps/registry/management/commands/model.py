from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.files import File

from apps.core import command
from apps.core.downloads import zipped
from apps.jobs.foreground import run_in_foreground
from apps.plant.models import Burner
from apps.plant.services import find_burner, get_or_create_burner
from apps.registry import export_import, promotion, services
from apps.registry.command_line import find_or_prepare
from apps.registry.models import Alias, ModelKind, ModelVersion


class Command(command.Command):
    help = "Promote a model version to production, roll it back, export it or import it."
    creating_actions = ("import",)

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(required=True, dest="action")
        promote = actions.add_parser("promote", help="put a version in production")
        rollback = actions.add_parser("rollback", help="undo the latest promotion")
        export = actions.add_parser("export", help="write a version to a zip")
        for action in (promote, rollback, export):
            action.add_argument("kind", choices=ModelKind.values)
        for action in (promote, export):
            action.add_argument("model", help="NAME, NAME:3 or NAME@production")
        promote.add_argument(
            "--burner", help="the burner that will use it (default: the one that it was trained on)"
        )
        promote.add_argument(
            "--alias",
            default="",
            help="the alias to point at it (default: its burner's alias, or the model's name)",
        )
        rollback.add_argument("alias", help="the name of an alias or of a burner")
        for action in (export, actions.add_parser("import", help="add an exported version")):
            action.add_argument("file", type=Path, metavar="FILE.zip")

    def handle(self, *, action: str, **options: Any) -> str:
        if action == "import":
            return _import(options["file"])
        if action == "rollback":
            alias = promotion.find_alias(options["kind"], options["alias"])
            return _describe_alias(promotion.roll_back(alias, replaces=alias.version_id, user=None))
        version = find_or_prepare(options["kind"], options["model"])
        if action == "promote":
            return _promote(version, options["burner"], options["alias"])
        with options["file"].open("xb") as output:
            output.writelines(zipped(export_import.export_members(version)))
        return f"Wrote {version} to {options['file']}."


def _import(file: Path) -> str:
    with file.open("rb") as content:
        job = run_in_foreground(lambda: services.start_import(File(content, file.name), user=None))
    version = ModelVersion.objects.get(pk=job.result["version"])
    return f"Saved {version.name}:{version.number}."


def _promote(version: ModelVersion, name: str | None, alias: str) -> str:
    """A burner with the model's name is created if need be: the model may have been imported."""
    own = version.kind == ModelKind.BURNER and name == version.name
    burner = None if name is None else get_or_create_burner(name) if own else find_burner(name)
    return _describe_alias(
        promotion.put_in_production(version, burner=burner, alias=alias, user=None)
    )


def _describe_alias(alias: Alias) -> str:
    state = f"{alias} is {alias.version.name}:{alias.version.number}."
    if alias.kind != ModelKind.BURNER:
        return state
    burners = ", ".join(map(str, Burner.objects.filter(assignment__alias=alias)))
    return f"{state} It serves {burners or 'no burner yet: name one with --burner'}."
