"""The pages of a TIFF file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ml.readers.limits import limits

if TYPE_CHECKING:
    from tifffile import TiffFile, TiffPage

SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def is_tiff(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in SIGNATURES


@contextmanager
def open_tiff(path: Path) -> Iterator["TiffFile"]:
    from tifffile import TiffFile

    # For these formats, tifffile would read every page as it opens the file.
    with TiffFile(path, is_lsm=False, is_ndpi=False, is_scanimage=False) as tiff:
        yield tiff


def pages_of(tiff: "TiffFile") -> Iterator["TiffPage"]:
    """Each page, without thumbnails, levels of a pyramid and masks, unless there is no other."""
    found = False
    for number, each in enumerate(tiff.pages, 1):
        limits().check("pages", number, "pages")
        page = each.aspage()
        if not (page.is_reduced or page.is_mask):
            found = True
            yield page
    if not found:
        yield tiff.pages.first


def lacks_pages(tiff: "TiffFile") -> bool:
    """Whether the file speaks of pages that cannot be found. tifffile only logs this."""
    if (tiff.imagej_metadata or {}).get("images", 1) > len(tiff.pages):
        return True
    tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
    return any(tiff.filehandle.read(tiff.tiff.offsetsize))
