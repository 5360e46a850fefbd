import os
import zipfile
from functools import cache
from pathlib import Path

import pytest

from ml.checkpoint import Checkpoint
from tests.installation import Installation


@pytest.fixture(scope="session")
def plant(tmp_path_factory):
    """One installation for every check. Name a lasting folder to reuse trained networks."""
    return Installation(
        Path(os.environ.get("FLAMEWEB_ACCEPTANCE_DIR") or tmp_path_factory.mktemp("plant"))
    )


@pytest.fixture(scope="session")
def checkpoint(plant):
    return Checkpoint(plant.folder / "cache" / "training")


@pytest.fixture(scope="session")
def folder(shared_data, tmp_path_factory):
    """A set, unpacked."""

    @cache
    def unpacked(name):
        target = tmp_path_factory.mktemp("sets") / name
        zipfile.ZipFile(shared_data / "fire" / f"{name}.zip").extractall(target)
        return target

    return unpacked


@pytest.fixture
def record(request):
    """Print a figure for docs/."""
    return lambda *figures: print(f"\nFIGURE {request.node.name}:", *figures, flush=True)
