from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from apps.accounts import command
from apps.dashboard.upkeep.backups import back_up


class Command(command.Command):
    help = "Copy the database and the files to a folder. FlameWeb may keep running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, help="a new one, or an earlier backup to update")

    def handle(self, *, folder: Path, **_: Any) -> str:
        return f"Backed up the database and {back_up(folder):,} files to {folder}."
