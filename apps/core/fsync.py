"""Flushing files to disk, so that a power cut cannot lose a file that the database lists."""

import os
from pathlib import Path
from typing import Any

from django.core.files.storage import FileSystemStorage


def sync(*paths: Path) -> None:
    """Flush each path. To make a new file durable, pass its folder too, which stores its name."""
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


class SyncedStorage(FileSystemStorage):
    def save(self, *args: Any, **kwargs: Any) -> str:
        path = Path(self.path(name := super().save(*args, **kwargs)))
        sync(path, path.parent, Path(self.location))  # the file's folder may be new as well
        return name
