"""Pretrained weights, from a local folder or from Hugging Face."""

import os
from dataclasses import dataclass
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from safetensors.torch import load_file

from ml.errors import InputError

FILE = "model.safetensors"


@dataclass(frozen=True)
class Pretrained:
    repository: str
    licence: str

    def load(self) -> dict[str, torch.Tensor]:
        return load_file(self.find())

    def find(self) -> Path:
        if folder := os.environ.get("FLAMEWEB_WEIGHTS_DIR"):
            path = Path(folder, self.repository, FILE)
            if not path.is_file():
                raise InputError(f"{path} is missing. {self._how_to_supply}")
            return path
        if isinstance(cached := try_to_load_from_cache(self.repository, FILE), str):
            return Path(cached)
        try:
            return Path(hf_hub_download(self.repository, FILE))
        except OSError as error:
            raise InputError(
                f"The pretrained weights {self.repository} could not be downloaded. "
                f"{self._how_to_supply}"
            ) from error

    @property
    def _how_to_supply(self) -> str:
        return (
            f"On a connected machine, fetch {FILE} from https://huggingface.co/{self.repository}. "
            f"Put it at FOLDER/{self.repository}/{FILE} here, and set FLAMEWEB_WEIGHTS_DIR=FOLDER."
        )


RESNET34 = Pretrained("timm/resnet34.tv_in1k", "BSD-3-Clause")
DINOV2_SMALL = Pretrained("facebook/dinov2-small", "Apache-2.0")
