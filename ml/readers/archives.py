"""The files inside an archive."""

import lzma
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from charset_normalizer import from_bytes

from ml.errors import InputError
from ml.readers.limits import limits
from ml.readers.sources import Skipped, Source, is_system_file, natural_order

UTF8_NAMES = 0x800
NESTED_ARCHIVE = "This is a zip inside a zip. Unpack it, and add it by itself."


def archive_folder(name: str) -> str:
    return str(PurePosixPath(name).with_suffix(""))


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
