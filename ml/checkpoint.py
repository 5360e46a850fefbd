"""Training state on disk, so that stopped work resumes and finished work is not done again."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import nn

from ml.feature_cache import FeatureCache, cache_key

TRAINING_VERSION = 3
"""Raise this when a change alters how networks train, so that older state is not reused."""


@dataclass(frozen=True)
class Checkpoint:
    """One training's saved state, in a file named by a hash of all that determines the result."""

    folder: Path
    key: str = str(TRAINING_VERSION)

    def keyed_by(self, *dependencies: object) -> Self:
        """The checkpoint of a training that also depends on `dependencies`."""
        return replace(self, key=cache_key(self.key, dependencies))

    @property
    def feature_cache(self) -> FeatureCache:
        """The cache of features computed from pictures, beside the checkpoints."""
        return FeatureCache(self.folder / "features")

    @property
    def path(self) -> Path:
        return self.folder / f"{self.key}.safetensors"

    def save(
        self, network: nn.Module, optimiser: torch.optim.Optimizer | None, *, epochs: int
    ) -> None:
        """Save the state after an epoch. A finished training needs no optimiser."""
        tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
        for number, state in (optimiser.state_dict()["state"] if optimiser else {}).items():
            tensors |= {f"{number}/{name}": value for name, value in state.items()}
        self.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            unfinished = Path(scratch, self.path.name)
            packed = {name: tensor.contiguous() for name, tensor in tensors.items()}
            save_file(packed, unfinished, metadata={"epochs": str(epochs)})
            unfinished.replace(self.path)

    def restore(self, network: nn.Module, optimiser: torch.optim.Optimizer) -> int:
        """Load the saved state, if any, and return the number of epochs already done."""
        if not self.path.exists():
            return 0
        owners: dict[str, dict[str, torch.Tensor]] = {}
        with safe_open(self.path, framework="pt") as file:
            epochs = int(file.metadata()["epochs"])
            for key in file.offset_keys():
                owner, name = key.split("/", 1)
                owners.setdefault(owner, {})[name] = file.get_tensor(key)
        network.load_state_dict(owners.pop("network"))
        parameters = optimiser.param_groups[0]["params"]
        state = {
            int(number): {
                name: _laid_out_like(parameters[int(number)], value) for name, value in kept.items()
            }
            for number, kept in owners.items()
        }
        optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
        return epochs


def _laid_out_like(parameter: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
    # A fused optimiser needs a parameter and its state to have the same memory layout.
    return torch.empty_like(parameter).copy_(value) if value.shape == parameter.shape else value
