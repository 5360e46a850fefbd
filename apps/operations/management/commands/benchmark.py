import tempfile
from argparse import ArgumentParser
from itertools import islice
from pathlib import Path
from typing import Any

from django.conf import settings

from apps.core import command
from apps.operations.benchmark.inputs import FULL, QUICK, Inputs
from apps.operations.benchmark.trials import Part, Result, run
from apps.registry.models import ModelKind
from apps.registry.services import find_version, load_bundle
from ml.errors import InputError, naming_file
from ml.readers.images import is_image, read_image
from ml.readers.sources import walk

MAX_IMAGES = 500
ROW = "{:<35}{:>9}{:>10}  {:<17}{:>6}{:>8}  {}"


class Command(command.Command):
    help = (
        "Compare FlameWeb's speed with simple, untuned code that does the same work. It takes "
        "some minutes. Run it while the machine is otherwise idle."
    )
    installation = command.Installation.CREATED  # its inputs are made in the cache

    def add_arguments(self, parser: ArgumentParser) -> None:
        parts = [part.value for part in Part]
        parser.add_argument("--only", nargs="+", choices=parts, default=parts, help="parts to run")
        parser.add_argument(
            "--images", type=Path, metavar="FOLDER", help="use these images, not simulated ones"
        )
        parser.add_argument("--model", help="use this fire model, not an untrained one")
        parser.add_argument("--quick", action="store_true", help="only check that each part runs")

    def handle(
        self, *, only: list[str], images: Path | None, model: str | None, quick: bool, **_: Any
    ) -> None:
        version = find_version(ModelKind.FIRE, model) if model else None
        own_images = _images_in(images) if images else ()
        with tempfile.TemporaryDirectory(dir=settings.CACHE_DIR) as folder:
            inputs = Inputs(Path(folder), QUICK if quick else FULL, own_images, bool(version))
            if version:
                load_bundle(version).save(inputs.fire_model)
            for number, result in enumerate(run(inputs, set(map(Part, only)), self._print)):
                if not number:
                    self._print("")
                    self._print(
                        ROW.format("Work", "Baseline", "FlameWeb", "", "Ratio", "Target", "")
                    )
                self._print(_row(result, judged=not quick))

    def _print(self, line: str) -> None:
        self.stdout.write(line.rstrip())
        self.stdout.flush()


def _images_in(folder: Path) -> tuple[Path, ...]:
    found = list(islice((each for each in walk([folder]) if is_image(each.path)), MAX_IMAGES))
    if not found:
        raise InputError(f"{folder} holds no images. Give a folder of them, not a zip.")
    for source in found:
        with naming_file(source.name):
            read_image(source.path, at_least=64)
    return tuple(source.path for source in found)


def _row(result: Result, *, judged: bool) -> str:
    trial = result.trial
    verdict = "met" if result.ratio >= trial.target else "short"
    figures = f"{result.baseline:.1f}", f"{result.product:.1f}", trial.unit, f"{result.ratio:.2f}"
    return ROW.format(trial.work, *figures, f"{trial.target:.2f}", verdict * judged)
