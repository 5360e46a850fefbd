import shutil
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from apps.core import command
from ml.pretrained import DINOV2_SMALL, FILE, RESNET34


class Command(command.Command):
    help = "Download the pretrained weights into a folder, for FLAMEWEB_WEIGHTS_DIR."
    installation = command.Installation.OPTIONAL

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path)

    def handle(self, *, folder: Path, **_: Any) -> str:
        for weights in (RESNET34, DINOV2_SMALL):
            (folder / weights.repository).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(weights.find(), folder / weights.repository / FILE)
        return f"Set FLAMEWEB_WEIGHTS_DIR={folder.resolve()}"
