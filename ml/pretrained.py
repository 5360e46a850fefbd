"""Pretrained weights, from a local folder or from Hugging Face."""

import io
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from tqdm import tqdm

from ml.errors import InputError
from ml.progress import Progress, Report, silent

if TYPE_CHECKING:
    import torch

FILE, VOCABULARY_FILE = "model.safetensors", "spiece.model"


@dataclass(frozen=True)
class Pretrained:
    repository: str
    licence: str

    def load(self) -> "dict[str, torch.Tensor]":
        from safetensors.torch import load_file  # gathering the files needs no torch

        return load_file(self.find())

    def find(self, file: str = FILE, progress: Report = silent) -> Path:
        """The file's path here. It is downloaded first if need be."""
        if folder := os.environ.get("FLAMEWEB_WEIGHTS_DIR"):
            path = Path(folder, self.repository, file)
            if not path.is_file():
                raise InputError(f"{path} is missing. {self._how_to_supply(file)}")
            return path
        if isinstance(cached := try_to_load_from_cache(self.repository, file), str):
            return Path(cached)
        try:
            return Path(hf_hub_download(self.repository, file, tqdm_class=self._bar(progress)))
        except OSError as error:
            raise InputError(
                f"The pretrained weights {self.repository} could not be downloaded. "
                f"{self._how_to_supply(file)}"
            ) from error

    def _bar(self, progress: Report) -> Any:
        """A class of progress bar that reports to `progress`, and prints nothing."""
        repository = self.repository

        class Bar(tqdm):  # type: ignore[misc]
            def __init__(self, **options: Any) -> None:
                super().__init__(**options | {"file": io.StringIO(), "disable": False})

            def update(self, n: float = 1) -> None:
                self.n += n
                if self.total:
                    stage = f"Downloading {repository} ({self.total / 1e6:,.0f} MB)"
                    progress(Progress(stage, self.n / self.total))

        return Bar

    def _how_to_supply(self, file: str) -> str:
        return (
            f"On a connected machine, run `flameweb weights FOLDER`, or fetch {file} from "
            f"https://huggingface.co/{self.repository}. Put it at FOLDER/{self.repository}/{file} "
            "here, and set FLAMEWEB_WEIGHTS_DIR=FOLDER."
        )


RESNET34 = Pretrained("timm/resnet34.tv_in1k", "BSD-3-Clause")
DINOV2_SMALL = Pretrained("facebook/dinov2-small", "Apache-2.0")
SIGLIP = Pretrained("google/siglip-base-patch16-224", "Apache-2.0")
ALL_FILES = ((SIGLIP, VOCABULARY_FILE), (SIGLIP, FILE), (DINOV2_SMALL, FILE), (RESNET34, FILE))
