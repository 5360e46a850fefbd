"""The files inside an archive, and the pages of a multi-page TIFF."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path, PurePosixPath

from ml.errors import InputError
from ml.readers.archive_formats import (
    DECOMPRESSORS,
    Member,
    archive_format,
    compressed_members,
    tar_members,
    zip_members,
)
from ml.readers.archive_names import decode_names
from ml.readers.images import has_pages, read_pages
from ml.readers.sources import ARCHIVE_SUFFIX, Skipped, Source, is_system_file, natural_order

NESTED_ARCHIVE = "This is an archive inside an archive. Unpack it, and add it by itself."


def archive_folder(name: str) -> str:
    folder, known = ARCHIVE_SUFFIX.subn("", name)
    return folder if known else str(PurePosixPath(name).with_suffix(""))


def unpack(
    archive_path: Path, encoding: str = "", *, name: str = ""
) -> Iterator[tuple[Source | Skipped, float]]:
    """Yield each member and the fraction done. A member's file is overwritten by the next.

    `encoding` is that of names which the archive does not mark as UTF-8. It is detected if empty.
    `name` is the archive's own, if its path does not show it: log.csv.gz holds log.csv.
    """
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if has_pages(archive_path):
            yield from _pages(archive_path, "", scratch)
            return
        with _members(archive_path, name or archive_path.name, scratch) as members:
            names = map(_relative, decode_names([each.name for each in members], encoding))
            named = sorted(zip(names, members, strict=True), key=lambda m: natural_order(m[0]))
            for number, (its_name, member) in enumerate(named):
                if not is_system_file(its_name):
                    for found, done in _extract(member, its_name, scratch):
                        yield found, (number + done) / len(named)


def _members(path: Path, name: str, scratch: Path) -> AbstractContextManager[list[Member]]:
    kind = archive_format(path)
    if kind == "7z":
        from ml.readers.seven_zip import seven_zip_members

        return seven_zip_members(path, scratch)
    if kind in DECOMPRESSORS:
        return compressed_members(path, kind, name, scratch)
    return tar_members(path) if kind == "tar" else zip_members(path)


def _relative(name: str) -> str:
    return re.sub(r"^(\.?/)+", "", name.replace("\\", "/"))


def _extract(member: Member, name: str, scratch: Path) -> Iterator[tuple[Source | Skipped, float]]:
    try:
        member.extract(target := scratch / "member")
        if has_pages(target):
            yield from _pages(target, f"{archive_folder(name)}/", scratch)
        else:
            yield Source(name, target), 1
    except InputError as error:
        yield Skipped(name, str(error)), 1


def _pages(path: Path, folder: str, scratch: Path) -> Iterator[tuple[Source, float]]:
    for number, (image, done) in enumerate(read_pages(path), 1):
        image.save(target := scratch / "page", "PNG", compress_level=1)
        image.close()
        yield Source(f"{folder}page-{number}.png", target), done
