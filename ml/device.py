"""Where networks run, and in what precision."""

import logging
from dataclasses import dataclass
from functools import cache
from typing import Self, TypeVar

import torch
from torch import nn

from ml.machine import keep_freed_memory

logger = logging.getLogger(__name__)

Network = TypeVar("Network", bound=nn.Module)


@dataclass(frozen=True)
class Compute:
    """A device, and whether it has bfloat16 in hardware. Emulated, it is slower than float32."""

    device: torch.device
    bfloat16: bool
    int8: bool
    """Whether the CPU has fast 8-bit convolutions, even if the device is a GPU."""

    @classmethod
    @cache
    def detect(cls) -> Self:
        """CUDA where present, else the CPU."""
        int8 = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
        if _cuda_works():
            torch.backends.cudnn.allow_tf32 = False  # or float32 would not agree with a CPU's
            native = torch.cuda.is_bf16_supported(including_emulation=False)
            return cls(torch.device("cuda"), bfloat16=native, int8=int8)
        keep_freed_memory()
        return cls(torch.device("cpu"), bfloat16=torch.cpu._is_avx512_bf16_supported(), int8=int8)

    def __str__(self) -> str:
        name = torch.cuda.get_device_name(self.device) if self.device.type == "cuda" else "CPU"
        return f"{name}, {'bfloat16' if self.bfloat16 else 'float32'}"

    @property
    def prefers_int8(self) -> bool:
        return self.int8 and self.device.type == "cpu"

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16)

    def place(self, network: Network) -> Network:
        """Move a network to the device, in the channels-last layout that `pixels` returns."""
        return network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload,no-any-return]

    def pixels(self, images: object) -> torch.Tensor:
        """Turn uint8 (n, height, width, 3) into float (n, 3, height, width) from 0 to 1."""
        return torch.tensor(images, device=self.device).permute(0, 3, 1, 2).float().div_(255)


def _cuda_works() -> bool:
    """A card can be present, and yet too old for this build of torch."""
    if not torch.cuda.is_available():
        return False
    try:
        return bool(torch.ones(1, device="cuda").sum())
    except RuntimeError as error:
        if "no kernel image" not in str(error):
            raise
        logger.warning("This build of torch does not support the GPU, so the CPU is used.")
        return False
