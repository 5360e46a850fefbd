from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from apps.accounts import command
from apps.dashboard.upkeep.backups import restore


class Command(command.Command):
    help = "Put a backup into an empty installation, on either kind of database and storage."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path)

    def handle(self, *, folder: Path, **_: Any) -> str:
        return f"Restored the database and {restore(folder):,} files."
