"""A trained model on disk: a safetensors file, with a JSON manifest in its header.

Pretrained weights that training left unchanged are the same in many models. They go in files of
their own, named by their SHA-256, so that an installation stores them once.
"""

import json
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save_file

from ml.errors import InputError
from ml.hashing import sha256_of

FORMAT = 4

Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Bundle:
    """Everything that decides a model's answers: its settings, and named groups of arrays."""

    kind: str
    manifest: dict[str, Any]
    parts: Mapping[str, Arrays]
    frozen: Collection[str] = ()
    """The names of the parts that hold frozen pretrained weights."""
    format: int = FORMAT

    def save(self, path: Path) -> list[Path]:
        """Write the file whole or not at all. Return the files of frozen weights beside it."""
        unfinished, hashes = path.with_name(f"{path.name}.part"), {}
        for part in self.frozen:
            save_file(_contiguous(self.parts[part]), unfinished)
            hashes[part] = sha256_of(unfinished)
            unfinished.replace(path.with_name(frozen_file_name(hashes[part])))
        arrays = {
            f"{part}/{name}": array
            for part, group in self.parts.items()
            if part not in hashes
            for name, array in group.items()
        }
        header = {
            "format": self.format,
            "kind": self.kind,
            "manifest": self.manifest,
            "frozen": hashes,
        }
        save_file(_contiguous(arrays), unfinished, metadata={"flameweb": json.dumps(header)})
        unfinished.replace(path)
        return [path.with_name(frozen_file_name(sha256)) for sha256 in hashes.values()]

    @classmethod
    def load(
        cls, path: Path, *, kind: str, find_frozen: Callable[[str], Path] | None = None
    ) -> Self:
        """`find_frozen` gives the file with a SHA-256. By default, it lies beside `path`."""
        find = find_frozen or (lambda sha256: path.with_name(frozen_file_name(sha256)))
        hashes, parts = frozen_hashes(path), dict[str, Arrays]()
        with _opened(path) as (file, header):
            if header["kind"] != kind:
                raise InputError(f"{path.name} is a {header['kind']} model, not a {kind} model.")
            for key in file.offset_keys():
                part, name = key.split("/", 1)
                parts.setdefault(part, {})[name] = file.get_tensor(key)
            parts |= {part: load_file(find(sha256)) for part, sha256 in hashes.items()}
            return cls(kind, header["manifest"], parts, tuple(hashes), header["format"])


def frozen_hashes(path: Path) -> dict[str, str]:
    """For each frozen part of the bundle at `path`, the SHA-256 of the file that holds it."""
    with _opened(path) as (_, header):
        hashes = dict(header.get("frozen", {}))
        if not all(re.fullmatch("[0-9a-f]{64}", sha256) for sha256 in hashes.values()):
            raise ValueError(hashes)
        return hashes


def frozen_file_name(sha256: str) -> str:
    return f"frozen-{sha256}.safetensors"


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, dict[str, Any]]]:
    try:
        with safe_open(path, framework="numpy") as file:
            header = json.loads((file.metadata() or {})["flameweb"])
            if header["format"] > FORMAT:
                raise InputError(f"{path.name} was made by a newer FlameWeb. Upgrade to use it.")
            yield file, header
    except (SafetensorError, KeyError, ValueError) as error:
        raise InputError(f"{path.name} is damaged, or is not a FlameWeb model.") from error


def _contiguous(arrays: Arrays) -> Arrays:
    return {name: np.asarray(array, order="C") for name, array in arrays.items()}
