"""The members of a 7z archive. py7zr is large, so this module is imported only to read one."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import py7zr
from py7zr.exceptions import ArchiveError, PasswordRequired, UnsupportedCompressionMethodError
from py7zr.io import Py7zIO, WriterFactory
from py7zr.py7zr import ArchiveFile

from ml.errors import InputError
from ml.readers.archive_formats import Member, ShortReads, check_totals, naming_damage

PASSWORD = "This 7z archive is protected by a password. Pack it again without one."
READ_AHEAD = 4096
"""py7zr reads 1 MB for each member, however small, and what is not yet needed stays in memory."""


@contextmanager
def seven_zip_members(path: Path, scratch: Path) -> Iterator[list[Member]]:
    """All members are extracted in one pass, as a solid archive can only be read from its start."""
    with ShortReads(io.FileIO(path)) as file, _naming_faults(), py7zr.SevenZipFile(file) as archive:
        if archive.needs_password():
            raise InputError(PASSWORD)
        entries = list(archive.files)
        check_totals(len(entries), sum(each.uncompressed for each in entries))
        files = {str(each.id): each for each in entries if each.is_file and not each.is_directory}
        members = [Member(each.filename, (scratch / key).replace) for key, each in files.items()]
        # py7zr identifies members by name, but names may repeat or lead out of the folder.
        for each in entries:
            each.file_properties()["filename"] = str(each.id)
        file.most = READ_AHEAD
        archive.extract(targets=list(files), factory=_Writers(files, scratch))
    yield members


@contextmanager
def _naming_faults() -> Iterator[None]:
    damaged = "This 7z archive is damaged or cut off. Copy it again."
    with naming_damage(damaged, ArchiveError, struct.error, ValueError, LookupError, TypeError):
        try:
            yield
        except PasswordRequired as error:
            raise InputError(PASSWORD) from error
        except UnsupportedCompressionMethodError as error:
            raise InputError(
                "This 7z archive is compressed in a way that cannot be read. Pack it with LZMA2."
            ) from error


class _Writer(io.BufferedWriter, Py7zIO):
    def size(self) -> int:
        return self.tell()


class _Writers(WriterFactory):
    def __init__(self, files: dict[str, ArchiveFile], scratch: Path) -> None:
        self._files, self._scratch = files, scratch
        self._previous: ArchiveFile | None = None

    def create(self, filename: str) -> Py7zIO:
        member = self._files[filename]
        if not member.emptystream:
            # py7zr would keep the decompressor of every finished block, with its dictionary.
            if self._previous and self._previous.folder is not member.folder:
                self._previous.folder.decompressor = None
            self._previous = member
        return _Writer(io.FileIO(self._scratch / filename, "w"))
