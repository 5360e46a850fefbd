"""Getting files onto the disk itself, so that a power cut cannot take what the database lists."""

import os
from pathlib import Path
from typing import Any

from django.core.files.storage import FileSystemStorage


def sync(*paths: Path) -> None:
    """A file's content is synced with the file, and its name with its folder."""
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
