"""Files, folders and zips as one flat list of named files."""

import lzma
import os
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC
from pathlib import Path, PurePosixPath

from charset_normalizer import from_bytes

from ml.errors import InputError
from ml.readers.folder_labels import label_named
from ml.readers.limits import limits
from ml.readers.start_time import start_in_name

SYSTEM_FILE_NAMES = {"__macosx", "thumbs.db", "desktop.ini"}
UTF8_NAMES = 0x800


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


def walk(paths: Iterable[Path]) -> list[Source]:
    """Each file, and each file under each folder, named from that folder down."""
    sources = []
    for path in paths:
        if path.is_dir():
            top = path.resolve().name
            found = [
                _source(file, f"{top}/{file.relative_to(path).as_posix()}")
                for file in path.rglob("*")
                if file.is_file() and not is_system_file(file.relative_to(path).as_posix())
            ]
            if not found:
                raise InputError(f"{path}: this folder is empty.")
            sources += sorted(found, key=lambda source: natural_order(source.name))
        elif path.is_file():
            # A shell's fire/*.jpg arrives as single files, whose folder is still their label.
            folder = path.absolute().parent.name
            labelled = label_named(folder) and path.suffix.lower() != ".zip"
            sources.append(_source(path, f"{folder}/{path.name}" if labelled else path.name))
        else:
            raise InputError(f"{path}: there is no such file or folder.")
    limits().check("files", len(sources), "files")
    return sources


def _source(path: Path, name: str) -> Source:
    """A Source whose name includes more parent folders, if one of them holds the start date."""
    parts = Path(os.path.normpath(path.absolute())).parts[1:]
    if start_in_name("/".join(parts), UTC):
        longer = ("/".join(parts[-count:]) for count in range(name.count("/") + 1, len(parts) + 1))
        name = next((each for each in (name, *longer) if start_in_name(each, UTC)), name)
    return Source(printable(name), path)


def unpack(archive_path: Path) -> Iterator[tuple[Source | Skipped, float]]:
    """Yield each member and the fraction done. A member's file is overwritten by the next.

    Members are extracted to a fixed temporary name, which rules out path traversal.
    """
    try:
        archive = zipfile.ZipFile(archive_path)
    except zipfile.BadZipFile as error:
        raise InputError("This zip is damaged or cut off. Copy it again.") from error
    with archive, tempfile.TemporaryDirectory() as scratch:
        members = [member for member in archive.infolist() if not member.is_dir()]
        limits().check("files", len(members), "files")
        limits().check("unpacked_bytes", sum(m.file_size for m in members), "bytes unpacked")
        named = sorted(
            zip(_names(members), members, strict=True), key=lambda m: natural_order(m[0])
        )
        for done, (name, member) in enumerate(named, 1):
            if not is_system_file(name):
                yield _extract(archive, member, name, Path(scratch, "member")), done / len(named)


def _extract(
    archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str, target: Path
) -> Source | Skipped:
    try:
        with archive.open(member) as packed, target.open("wb") as file:
            shutil.copyfileobj(packed, file)
    except NotImplementedError:
        return Skipped(name, "It is compressed in a way that cannot be read. Use ordinary Deflate.")
    except RuntimeError:
        return Skipped(name, "It is protected by a password.")
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError) as error:
        if getattr(error, "errno", None):
            raise  # a disk error, not a damaged zip
        return Skipped(name, "Its copy in the zip is damaged.")
    return Source(name, target)


def _names(members: list[zipfile.ZipInfo]) -> list[str]:
    """Decode the members' names. Windows writes them in a local code page, without naming it."""
    names = [member.filename for member in members]
    unmarked = [
        number
        for number, member in enumerate(members)
        if not member.flag_bits & UTF8_NAMES and not member.filename.isascii()
    ]
    # zipfile has already decoded a name that also comes in an Info-ZIP Unicode field.
    with suppress(UnicodeEncodeError):
        raw = "\n".join(names[number] for number in unmarked).encode("cp437")
        if raw and (decoded := from_bytes(raw, cp_isolation=["utf_8", "gb18030", "cp850"]).best()):
            for number, name in zip(unmarked, str(decoded).split("\n"), strict=False):
                names[number] = name
    return [name.replace("\\", "/").lstrip("/") for name in names]


def printable(name: str) -> str:
    return name.encode(errors="surrogateescape").decode(errors="replace")
