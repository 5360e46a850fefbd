"""Listing and extracting the members of zip, tar, 7z and singly compressed files.

No member is written under its own name, which rules out path traversal.
"""

import bz2
import errno
import gzip
import io
import lzma
import re
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from ml.errors import InputError
from ml.readers.limits import limits

SIGNATURES = {
    "tar": rb".{257}ustar(\x0000|  \x00)",
    "zip": rb"PK(\x03\x04|\x05\x06)",
    "7z": rb"7z\xbc\xaf\x27\x1c",
    "gzip": rb"\x1f\x8b\x08",
    "bzip2": rb"BZh[1-9]1AY&SY",
    "xz": rb"\xfd7zXZ\x00",
}
DECOMPRESSORS: dict[str, Callable[[Path], io.BufferedIOBase]] = {
    "gzip": gzip.GzipFile,
    "bzip2": bz2.BZ2File,
    "xz": lzma.LZMAFile,
}
DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError)
UTF8_NAMES = 0x800
CHUNK = 2**20


@dataclass(frozen=True)
class Member:
    name: str | bytes
    """Bytes, if the archive does not say how the name is encoded."""
    extract: Callable[[Path], object]
    """Writes the member to a path, or raises InputError."""


class ShortReads(io.BufferedReader):
    """A file that returns at most `most` bytes at a time, however many a library asks for."""

    most: int | None = None

    def read(self, size: int | None = -1, /) -> bytes:
        return super().read(min(size, self.most) if size and self.most else size)


def archive_format(path: Path) -> str | None:
    with path.open("rb") as file:
        start = file.read(tarfile.BLOCKSIZE)
    return next((kind for kind, mark in SIGNATURES.items() if re.match(mark, start, re.S)), None)


def check_totals(files: int, unpacked_bytes: int) -> None:
    limits().check("files", files, "files")
    limits().check("unpacked_bytes", unpacked_bytes, "bytes unpacked")


@contextmanager
def naming_damage(message: str, *more: type[Exception]) -> Iterator[None]:
    faults: tuple[type[Exception], ...] = (*DAMAGE, *more)
    try:
        yield
    except faults as error:
        # Any other number is a disk error. EINVAL comes from seeking to a damaged offset.
        if getattr(error, "errno", None) not in (None, errno.EINVAL):
            raise
        raise InputError(message) from error


@contextmanager
def zip_members(path: Path) -> Iterator[list[Member]]:
    damaged = "This zip is damaged or cut off. Copy it again."
    with naming_damage(damaged, UnicodeDecodeError, NotImplementedError):
        archive = zipfile.ZipFile(path)
    with archive:
        files = [
            each
            for each in archive.infolist()
            if not each.is_dir() and not stat.S_ISLNK(each.external_attr >> 16)
        ]
        check_totals(len(files), sum(each.file_size for each in files))
        yield [Member(_zip_name(each), partial(_unzip, archive, each)) for each in files]


def _zip_name(member: zipfile.ZipInfo) -> str | bytes:
    # From Python 3.12, zipfile replaces a name that also comes in an Info-ZIP Unicode field.
    known = member.flag_bits & UTF8_NAMES or member.filename != member.orig_filename
    return member.filename if known else member.filename.encode("cp437")


def _unzip(archive: zipfile.ZipFile, member: zipfile.ZipInfo, target: Path) -> None:
    try:
        with (
            naming_damage("Its copy in the zip is damaged."),
            archive.open(member) as packed,
            target.open("wb") as file,
        ):
            shutil.copyfileobj(packed, file)
    except NotImplementedError as error:
        raise InputError(
            "It is compressed in a way that cannot be read. Use ordinary Deflate."
        ) from error
    except RuntimeError as error:
        raise InputError("It is protected by a password.") from error


@contextmanager
def tar_members(path: Path) -> Iterator[list[Member]]:
    with ShortReads(io.FileIO(path)) as file:
        file.most = CHUNK  # tarfile reads a header whole, whatever length it claims
        with naming_damage("This tar archive is damaged or cut off. Copy it again.", ValueError):
            archive = tarfile.TarFile(fileobj=file, encoding="ascii", errors="surrogateescape")
            files, unpacked_bytes = [], 0
            for count, member in enumerate(archive, 1):
                if member.isreg():
                    files.append(member)
                    unpacked_bytes += member.size
                check_totals(count, unpacked_bytes)
            # At a damaged header, tarfile stops as silently as at the block that ends the archive.
            file.seek(archive.offset)
            if file.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
                raise EOFError
        yield [Member(_tar_name(each), partial(_untar, archive, each)) for each in files]


def _tar_name(member: tarfile.TarInfo) -> str | bytes:
    try:
        return member.name.encode("ascii", "surrogateescape")
    except UnicodeEncodeError:  # tarfile has decoded it, from a pax header
        return member.name


def _untar(archive: tarfile.TarFile, member: tarfile.TarInfo, target: Path) -> None:
    with naming_damage("Its copy in the tar archive is damaged."), target.open("wb") as file:
        packed = archive.extractfile(member)
        assert packed is not None
        shutil.copyfileobj(packed, file)


@contextmanager
def compressed_members(path: Path, kind: str, name: str, scratch: Path) -> Iterator[list[Member]]:
    """The members of a compressed tar, or else the one file that was compressed.

    It is decompressed once, to disk, because members are not read in the order they are stored.
    """
    with (
        naming_damage(f"This {kind} file is damaged or cut off. Copy it again."),
        DECOMPRESSORS[kind](path) as packed,
        (content := scratch / "content").open("wb") as file,
    ):
        while chunk := packed.read(CHUNK):
            check_totals(1, file.tell() + len(chunk))
            file.write(chunk)
    if archive_format(content) == "tar":
        with tar_members(content) as members:
            yield members
    else:
        inner = re.sub(r"(?i)\.(gz|gzip|bz2|xz)$", "", PurePosixPath(name).name)
        yield [Member(inner, content.replace)]
