"""FlameWeb's settings, root URLs, Celery app and server, and `load`, its Python interface."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ml.exported_model import ExportedModel


def load(path: str | PathLike[str]) -> "ExportedModel":
    """Open a zip from `flameweb model export`. It needs no database and no Django set-up.

    For example: `flameweb.load("F3.zip").predict("video.mp4")["state"]`.
    """
    from ml.exported_model import ExportedModel  # it loads torch, which the web server must not

    return ExportedModel.load(Path(path))
