"""The CPU cores available to this process, and the tuning of glibc's memory allocator."""

import ctypes
import os
import platform

M_TRIM_THRESHOLD, M_MMAP_MAX, M_ARENA_MAX = -1, -4, -8
"""From glibc's malloc.h."""


def cores() -> int:
    """The number of CPU cores that this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def keep_freed_memory() -> None:
    """Stop glibc returning each large activation to the kernel, only to fault it in again."""
    _mallopt(M_MMAP_MAX, 0)
    _mallopt(M_TRIM_THRESHOLD, 2**30)


def use_one_malloc_arena() -> None:
    """Use one malloc arena. By default each thread has its own, which stays at its peak size."""
    _mallopt(M_ARENA_MAX, 1)


def _mallopt(option: int, value: int) -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(option, value)
