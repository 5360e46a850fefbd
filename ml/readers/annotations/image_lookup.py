"""Finding the image that an annotation is for, across the folders in which sets keep the two."""

import posixpath
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache

from ml.errors import InputError
from ml.readers.file_matching import FileId, FileMatches
from ml.readers.folder_labels import (
    FolderLabels,
    is_layout_folder,
    split_in_file_name,
    split_named,
)


def listed_path(origin: str, file: str) -> str:
    """The path of an image that a file of many annotations names."""
    file = file.replace("\\", "/")
    if file.startswith("/") or ":" in file:
        return file
    # instances_val.json lies outside the folder of its images, and names them without it.
    split = None if "/" in file or FolderLabels.split(origin) else split_in_file_name(origin)
    return posixpath.normpath(posixpath.join(posixpath.dirname(origin), split or "", file))


def find_images(paths: Iterable[str], *groups: Sequence[FileId]) -> dict[str, FileId]:
    """The image for each path that has one, from the first of the groups that has a match."""
    found: dict[str, FileId] = {}
    wanted = {path: FileId(_comparable(path)) for path in paths}
    for images in groups:
        if not (wanted and images):
            continue
        comparable = [FileId(_comparable(image.name), str(n)) for n, image in enumerate(images)]
        matches = FileMatches(wanted.values(), comparable, "image")
        for path, entry in wanted.items():
            with suppress(InputError):
                found[path] = images[matches.index_of(entry)]
        wanted = {path: entry for path, entry in wanted.items() if path not in found}
    return found


def _comparable(path: str) -> str:
    """train/labels/1 and images/train2017/1 both become train/1."""
    folder, _, file = path.rpartition("/")
    return path if "?" in path else _comparable_folder(folder) + file


@lru_cache(maxsize=1024)
def _comparable_folder(folder: str) -> str:
    parts = (part for part in folder.split("/") if part and not is_layout_folder(part))
    return "".join(f"{split_named(part) or part}/" for part in parts)
