"""Detecting a file's kind by content, since a `.mp4` may be MPEG-PS and a `.png` JPEG."""

import zipfile
from enum import StrEnum
from pathlib import Path, PurePosixPath

from ml.readers.images import is_image
from ml.readers.video import Video

TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".log", ".dat", ".xlsx", ".xlsm", ".xls", ".ods"}
WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


class FileKind(StrEnum):
    VIDEO = "video"
    IMAGE = "image"
    TABLE = "table"
    ARCHIVE = "archive"
    OTHER = "other"


def kind_of(path: Path, name: str) -> FileKind:
    """The file's kind. `name` matters only for text tables, which have no signature to detect."""
    if is_image(path):
        return FileKind.IMAGE
    if _starts_with(path, b"PK"):
        if is_workbook(path):
            return FileKind.TABLE
        if _starts_with(path, b"PK\x03\x04", b"PK\x05\x06"):
            return FileKind.ARCHIVE
    if Video(path).can_be_read():
        return FileKind.VIDEO
    return (
        FileKind.TABLE if PurePosixPath(name).suffix.lower() in TABLE_SUFFIXES else FileKind.OTHER
    )


def is_workbook(path: Path) -> bool:
    if _starts_with(path, b"\xd0\xcf\x11\xe0"):
        return True
    try:
        with zipfile.ZipFile(path) as archive:
            return not WORKBOOK_MEMBERS.isdisjoint(archive.namelist())
    except zipfile.BadZipFile:
        return False


def _starts_with(path: Path, *signatures: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(8).startswith(signatures)


def why_unreadable(path: Path, name: str) -> str:
    return (
        "This is not a video, image, table or zip that can be read. If it was cut "
        "off while being copied or recorded, export it again."
    )
