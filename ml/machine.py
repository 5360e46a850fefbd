"""This process's share of the machine: its cores, and how it holds memory."""

import ctypes
import os
import platform

M_TRIM_THRESHOLD, M_MMAP_MAX, M_ARENA_MAX = -1, -4, -8
"""From glibc's malloc.h."""


def cores() -> int:
    """How many this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def keep_freed_memory() -> None:
    """Stop glibc returning each large activation to the kernel, only to fault it in again."""
    _mallopt(M_MMAP_MAX, 0)
    _mallopt(M_TRIM_THRESHOLD, 2**30)


def share_one_heap() -> None:
    """Or glibc gives each thread its own, and each keeps the most that it has ever needed."""
    _mallopt(M_ARENA_MAX, 1)


def _mallopt(option: int, value: int) -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(option, value)
