"""Files and folders as one flat list of named files."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC
from pathlib import Path, PurePosixPath

from ml.errors import InputError
from ml.readers.folder_labels import label_named
from ml.readers.limits import limits
from ml.readers.start_time import start_in_name

SYSTEM_FILE_NAMES = {"__macosx", "thumbs.db", "desktop.ini"}
ARCHIVE_SUFFIX = re.compile(r"\.(zip|7z|tar|tgz|tbz2?|txz|tar\.(gz|bz2|xz))$", re.IGNORECASE)


@dataclass(frozen=True)
class Source:
    """A file on disk, and its path as the user knows it."""

    name: str
    path: Path


@dataclass(frozen=True)
class Skipped:
    path: str
    reason: str


def is_system_file(name: str) -> bool:
    """Whether an operating system, not a person, put this file there."""
    return any(
        part.lower() in SYSTEM_FILE_NAMES or (part.startswith(".") and part != "..")
        for part in PurePosixPath(name).parts
    )


def natural_order(name: str) -> list[str | int]:
    """A sort key under which frame2 comes before frame10."""
    parts = re.split(r"([0-9]+)", name)
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]


def walk(paths: Iterable[Path], name_pattern: str = "") -> list[Source]:
    """Each file, and each file under each folder, named from that folder down."""
    sources = []
    for path in paths:
        if path.is_dir():
            top = path.resolve().name
            found = [
                _source(file, f"{top}/{file.relative_to(path).as_posix()}", name_pattern)
                for file in path.rglob("*")
                if file.is_file() and not is_system_file(file.relative_to(path).as_posix())
            ]
            if not found:
                raise InputError(f"{path}: this folder is empty.")
            sources += sorted(found, key=lambda source: natural_order(source.name))
        elif path.is_file():
            # A shell's fire/*.jpg arrives as single files, whose folder is still their label.
            folder = path.absolute().parent.name
            labelled = label_named(folder) and not ARCHIVE_SUFFIX.search(path.name)
            sources.append(
                _source(path, f"{folder}/{path.name}" if labelled else path.name, name_pattern)
            )
        else:
            raise InputError(f"{path}: there is no such file or folder.")
    limits().check("files", len(sources), "files")
    return sources


def _source(path: Path, name: str, pattern: str) -> Source:
    """A Source whose name includes more parent folders, if one of them holds the start date."""
    parts = Path(os.path.normpath(path.absolute())).parts[1:]
    if start_in_name("/".join(parts), UTC, pattern):
        longer = ("/".join(parts[-count:]) for count in range(name.count("/") + 1, len(parts) + 1))
        name = next((each for each in (name, *longer) if start_in_name(each, UTC, pattern)), name)
    return Source(printable(name), path)


def printable(name: str) -> str:
    return name.encode(errors="surrogateescape").decode(errors="replace")
