import shutil
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from apps.core import command
from apps.jobs.foreground import progress_line
from ml.pretrained import ALL_FILES


class Command(command.Command):
    help = "Download the pretrained weights into a folder, for FLAMEWEB_WEIGHTS_DIR."
    installation = command.Installation.OPTIONAL

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path)

    def handle(self, *, folder: Path, **_: Any) -> str:
        with progress_line() as report:
            for weights, file in ALL_FILES:
                (folder / weights.repository).mkdir(parents=True, exist_ok=True)
                shutil.copyfile(weights.find(file, report), folder / weights.repository / file)
        return f"Set FLAMEWEB_WEIGHTS_DIR={folder.resolve()}"
