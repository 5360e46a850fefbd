"""The zip that a model is exported as: a record of its training, its bundle, and frozen weights."""

import json
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ml.bundle import FORMAT, frozen_file_name, frozen_hashes
from ml.errors import InputError
from ml.hashing import sha256_of

RECORD_FILE, BUNDLE_FILE = "version.json", "model.safetensors"
MAX_BYTES = 2**32
"""Of the zip, and of all that it holds once unpacked."""

DAMAGED = "This file is damaged, or is not an exported FlameWeb model. Export it again."


@dataclass(frozen=True)
class UnpackedModel:
    record: dict[str, Any]
    bundle: Path
    frozen: list[Path]


@contextmanager
def unpacked(path: Path) -> Iterator[UnpackedModel]:
    """The zip's files in a temporary folder, each checked against its hash."""
    with tempfile.TemporaryDirectory() as folder:
        with as_damaged_zip_error(), zipfile.ZipFile(path) as zipped:
            if sum(member.file_size for member in zipped.infolist()) > MAX_BYTES:
                raise InputError(DAMAGED)
            record = json.loads(zipped.read(RECORD_FILE))
            if record["format"] > FORMAT:
                raise InputError("This model was exported by a newer FlameWeb. Upgrade to use it.")
            bundle = _extract(zipped, BUNDLE_FILE, record["sha256"], folder)
            frozen = [
                _extract(zipped, frozen_file_name(sha256), sha256, folder)
                for sha256 in set(frozen_hashes(bundle).values())
            ]
        yield UnpackedModel(record, bundle, frozen)


@contextmanager
def as_damaged_zip_error() -> Iterator[None]:
    """For reading what a zip holds, where anything may be missing or of the wrong shape."""
    try:
        yield
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        RuntimeError,
    ) as error:
        raise InputError(DAMAGED) from error


def _extract(zipped: zipfile.ZipFile, name: str, sha256: str, folder: str) -> Path:
    if sha256_of(path := Path(zipped.extract(name, folder))) != sha256:
        raise InputError(DAMAGED)
    return path
