"""A trained model as one safetensors file, with a JSON manifest in its header."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from ml.errors import InputError

FORMAT = 1

Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Bundle:
    """What a model needs to classify: its settings, and named groups of arrays."""

    kind: str
    manifest: dict[str, Any]
    parts: Mapping[str, Arrays]

    def save(self, path: Path) -> None:
        """Write the file whole or not at all."""
        arrays = {
            f"{part}/{name}": np.asarray(array, order="C")
            for part, group in self.parts.items()
            for name, array in group.items()
        }
        header = {"format": FORMAT, "kind": self.kind, "manifest": self.manifest}
        unfinished = path.with_name(f"{path.name}.part")
        save_file(arrays, unfinished, metadata={"flameweb": json.dumps(header)})
        unfinished.replace(path)

    @classmethod
    def load(cls, path: Path, *, kind: str) -> Self:
        parts: dict[str, Arrays] = {}
        try:
            with safe_open(path, framework="numpy") as file:
                header = json.loads((file.metadata() or {})["flameweb"])
                for key in file.offset_keys():
                    part, name = key.split("/", 1)
                    parts.setdefault(part, {})[name] = file.get_tensor(key)
        except (SafetensorError, KeyError, ValueError) as error:
            raise InputError(f"{path.name} is damaged, or is not a FlameWeb model.") from error
        if header["format"] > FORMAT:
            raise InputError(f"{path.name} was made by a newer FlameWeb. Upgrade to use it.")
        if header["kind"] != kind:
            raise InputError(f"{path.name} is a {header['kind']} model, not a {kind} model.")
        return cls(kind, header["manifest"], parts)
