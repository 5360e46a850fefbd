"""Detecting a file's kind by content, since a `.mp4` may be MPEG-PS and a `.png` JPEG."""

import mimetypes
import re
import zipfile
from enum import StrEnum
from pathlib import Path, PurePosixPath

from ml.errors import InputError
from ml.readers.archive_formats import archive_format
from ml.readers.images import has_pages, is_image
from ml.readers.motion_jpeg import is_motion_jpeg
from ml.readers.unsupported_formats import DOCUMENT, unsupported_format
from ml.readers.video import Video

TABLE_SUFFIXES = {
    *(".csv", ".tsv", ".txt", ".log", ".dat", ".html", ".htm"),
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
}
WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
DOCUMENT_MEMBERS = {
    "word/document.xml": "a Word document",
    "ppt/presentation.xml": "a PowerPoint presentation",
}
OLD_OFFICE = b"\xd0\xcf\x11\xe0"
IMAGE_START = re.compile(rb"\xff\xd8\xff|RIFF.{4}WEBP|.{4}ftyp(avif|hei[cx]|mif1)", re.S)
VIDEO_START = re.compile(
    rb".{4}(ftyp|moov|mdat)|RIFF.{4}AVI |\x1aE\xdf\xa3|\x06\x0e\x2b\x34|0&\xb2u|FLV\x01", re.S
)
CONTROL_CHARACTER = re.compile(rb"[\x00-\x08\x0e-\x1a]")


class FileKind(StrEnum):
    VIDEO = "video"
    IMAGE = "image"
    TABLE = "table"
    ARCHIVE = "archive"
    OTHER = "other"


def kind_of(path: Path, name: str) -> FileKind:
    """The file's kind. `name` matters only for text tables, which have no signature to detect."""
    archive = archive_format(path)
    if archive not in (None, "zip"):
        return FileKind.ARCHIVE
    if _refusal(path):
        return FileKind.OTHER
    if archive:
        return FileKind.TABLE if is_workbook(path) else FileKind.ARCHIVE
    if is_image(path) and not is_motion_jpeg(path):
        return FileKind.ARCHIVE if has_pages(path) else FileKind.IMAGE
    if Video(path).can_be_read():
        return FileKind.VIDEO
    return (
        FileKind.TABLE if PurePosixPath(name).suffix.lower() in TABLE_SUFFIXES else FileKind.OTHER
    )


def is_workbook(path: Path) -> bool:
    return _start_of(path).startswith(OLD_OFFICE) or bool(WORKBOOK_MEMBERS & _zip_names(path))


def why_unreadable(path: Path, name: str) -> str:
    """The refusal for a file of the kind OTHER."""
    start = _start_of(path)
    if not start:
        return "This file is empty."
    if refusal := _refusal(path):
        return refusal
    if start.startswith(OLD_OFFICE):
        return DOCUMENT.format("a Word or other Office document")
    if IMAGE_START.match(start):
        return "This image is damaged or cut off."
    if VIDEO_START.match(start) or (mimetypes.guess_type(name)[0] or "").startswith("video/"):
        try:
            Video(path).created()
        except InputError as error:
            return str(error)
    if not CONTROL_CHARACTER.search(start):
        return (
            "This is text, but not a table or labels of a known kind. If it is a table, give it "
            "a name that ends in .csv."
        )
    return (
        "This is not a video, image, table or archive of a known kind. Export it in a common "
        "format, such as MP4, JPEG, CSV or zip."
    )


def _refusal(path: Path) -> str | None:
    if archive_format(path) == "zip":
        for member in DOCUMENT_MEMBERS.keys() & _zip_names(path):
            return DOCUMENT.format(DOCUMENT_MEMBERS[member])
    return unsupported_format(path)


def _zip_names(path: Path) -> set[str]:
    try:
        with zipfile.ZipFile(path) as archive:
            return set(archive.namelist())
    except (zipfile.BadZipFile, UnicodeDecodeError, NotImplementedError):
        return set()


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(1024)
