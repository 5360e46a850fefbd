"""This machine's GPUs, found without loading torch."""

import os
import shutil
import subprocess
from typing import NamedTuple


class Gpu(NamedTuple):
    number: str
    uuid: str
    name: str

    def __str__(self) -> str:
        return f"{self.name} (number {self.number})"


def visible_gpus() -> list[Gpu]:
    if not (program := shutil.which("nvidia-smi")):
        return []
    query = [program, "--query-gpu=index,uuid,name", "--format=csv,noheader"]
    listing = subprocess.run(query, capture_output=True, text=True, check=False)
    lines = listing.stdout.splitlines() if listing.returncode == 0 else []
    gpus = [Gpu(*line.split(", ", 2)) for line in lines]
    if (chosen := os.environ.get("CUDA_VISIBLE_DEVICES")) is None:
        return gpus
    return [gpu for gpu in gpus if {gpu.number, gpu.uuid} & set(chosen.split(","))]
