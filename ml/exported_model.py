"""An exported model in use, with no database: what `flameweb.load` returns."""

import shutil
import tempfile
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray
from tzlocal import get_localzone_name

from ml import model_zip
from ml.bundle import Bundle
from ml.burner import file_prediction as burner_prediction
from ml.burner import table as burner_table
from ml.burner.model import BurnerModel
from ml.errors import InputError, naming_file
from ml.fire import file_prediction as fire_prediction
from ml.fire import table as fire_table
from ml.fire.methods import FireModel, model_from_bundle
from ml.readers.file_scan import FileScan
from ml.readers.log.options import zone_named
from ml.readers.sources import walk

LOADERS: dict[str, Callable[[Bundle], BurnerModel | FireModel]] = {
    "burner": BurnerModel.from_bundle,
    "fire": model_from_bundle,
}
MAX_NOTES = 10

AnyPath = str | PathLike[str]
Table = dict[str, NDArray[Any]]
"""An array for each column. `pandas.DataFrame(table)` makes a data frame of it."""


@dataclass(frozen=True)
class ExportedModel:
    name: str
    """Its name and version where it was exported, such as "F3 v2"."""
    kind: str
    model: BurnerModel | FireModel = field(repr=False)
    record: dict[str, Any] = field(repr=False)
    """How it was trained: `data`, `settings`, `metrics` and `details`."""

    @classmethod
    def load(cls, path: Path) -> Self:
        with naming_file(str(path)):
            if not path.is_file():
                raise InputError("There is no such file.")
            with model_zip.unpacked(path) as files, model_zip.as_damaged_zip_error():
                return cls(
                    files.record["origin"], files.record["kind"], model_in(files), files.record
                )

    def predict(
        self,
        paths: AnyPath | Iterable[AnyPath],
        *,
        time_zone: str | None = None,
        name_pattern: str = "",
        name_encoding: str = "",
        **options: Any,
    ) -> Table:
        """Classify a file, a folder, a zip or a list of them, as the `classify` command would.

        `time_zone` is that of the times in file names, and defaults to this machine's. A burner
        model also takes `hindsight`, `window_s`, `lag_s`, `log`, `tag`, `log_options` and
        `mapping`.
        """
        sources = walk(
            map(Path, [paths] if isinstance(paths, str | PathLike) else paths), name_pattern
        )
        with tempfile.TemporaryDirectory() as folder:
            scratch = Path(folder)
            scan = FileScan(
                zone_named(time_zone or get_localzone_name() or "UTC"),
                keep=lambda path: shutil.copyfile(path, scratch / uuid4().hex),
                name_pattern=name_pattern,
                name_encoding=name_encoding,
            )
            if isinstance(self.model, BurnerModel):
                stretches = burner_prediction.predict_files(
                    self.model, sources, scan, scratch, self.record["data"], **options
                )
                table = burner_table.columns(list(stretches))
            else:
                rows = fire_prediction.predict_files(
                    self.model, sources, scan, scratch, self.record, **options
                )
                values = [[row[name] for name in fire_table.COLUMNS] for row in rows]
                cells = zip(fire_table.COLUMNS, zip(*values, strict=True), strict=False)
                table = {name: _column(name, column) for name, column in cells}
        notes = [f"Left out: {each.path}: {each.reason}" for each in scan.skipped]
        if not table:
            raise InputError(" ".join(["There is nothing here to classify.", *notes[:1]]))
        notes += [
            f"{video.source.name}: damaged or cut off; its good part is used."
            for video in scan.videos
            if video.info.damaged
        ]
        if len(notes) > MAX_NOTES:
            notes[MAX_NOTES:] = [f"There are {len(notes) - MAX_NOTES:,} more."]
        if notes:
            warnings.warn("\n".join(notes), stacklevel=2)
        return table


def model_in(files: model_zip.UnpackedModel) -> BurnerModel | FireModel:
    with model_zip.as_damaged_zip_error():
        kind = files.record["kind"]
        return LOADERS[kind](Bundle.load(files.bundle, kind=kind))


def _column(name: str, values: Sequence[Any]) -> NDArray[Any]:
    """An empty cell is None among text, and NaN among numbers."""
    if name in burner_table.OPTIONAL_TEXT or isinstance(values[0], str):
        return np.array([None if value is None else str(value) for value in values], dtype=object)
    return np.array([np.nan if value is None else value for value in values])
