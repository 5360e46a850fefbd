"""Reading still images, in a format detected by content, as upright 8-bit RGB."""

import io
import lzma
import struct
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError
from PIL.JpegImagePlugin import JpegImageFile
from pillow_heif import register_heif_opener

from ml.errors import InputError
from ml.readers.deep_images import DeepImage, is_deep, read_deep_page, read_deep_png
from ml.readers.limits import limits
from ml.readers.pixel_scale import Pixels, Scale, shared_scale
from ml.readers.tiff_pages import is_tiff, lacks_pages, open_tiff, pages_of

if TYPE_CHECKING:
    from tifffile import TiffPage

register_heif_opener()
Image.MAX_IMAGE_PIXELS = None  # `read_image` applies the product's own limit
FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "HEIF")
PNG, GIF = b"\x89PNG\r\n\x1a\n", (b"GIF87a", b"GIF89a")
BYTES_PER_PIXEL = {"WEBP": 17, "AVIF": 17, "TIFF": 12, "HEIF": 11}
"""The peak memory of decoding and converting, for formats that take more than the usual."""
USUAL_BYTES_PER_PIXEL = 9
DECODING_ERRORS = (
    OSError,
    ValueError,
    SyntaxError,
    EOFError,
    TypeError,
    LookupError,
    ArithmeticError,
    RuntimeError,
    struct.error,
    zlib.error,
    lzma.LZMAError,
)
MAX_HAMMING_DISTANCE = 4
"""Fingerprints that differ in no more than this many of their 64 bits show the same picture."""
EXIF_TRANSPOSES = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def is_image(path: Path) -> bool:
    if _start_of(path).startswith((PNG, *GIF)) or is_tiff(path):
        return True
    with suppress(*DECODING_ERRORS), Image.open(path, formats=FORMATS):
        return True
    return False


def has_pages(path: Path) -> bool:
    """Whether this is a TIFF of several pages."""
    if is_tiff(path):
        with suppress(*DECODING_ERRORS), open_tiff(path) as tiff:
            return len(list(islice(pages_of(tiff), 2))) == 2 or lacks_pages(tiff)
    return False


def image_size(path: Path) -> tuple[int, int]:
    """(width, height) in pixels, from the header of an image that is known to be valid."""
    if is_tiff(path):
        with open_tiff(path) as tiff:
            page = next(pages_of(tiff))
            size = page.imagewidth, page.imagelength
            return size[::-1] if _page_orientation(page) > 4 else size
    with Image.open(path, formats=FORMATS) as image:
        return image.size


def read_image(
    path: Path, *, at_least: int | None = None, scale: Scale | None = None
) -> Image.Image:
    """Decode an image, or a TIFF's first page.

    Given `at_least`, a JPEG may come back reduced to no less than that. So does one that would not
    fit the limit on memory. An image of more than 8 bits is shown on `scale`, or else on its own.
    """
    with _naming_damage():
        if is_tiff(path):
            with open_tiff(path) as tiff:
                return next(_page_images(path, [next(pages_of(tiff))], scale))
        with _open(path) as image:
            if deep := _deep_png(path, image):
                # Without EXIF data before the pixels, Pillow would decode them to look after them.
                orientation = _orientation(image) if "exif" in image.info else 1
                return _upright_rgb(deep.to_8_bits(scale), orientation)
            _load(image, at_least)
            return _upright_rgb(image, _orientation(image))


def read_pages(path: Path) -> Iterator[tuple[Image.Image, float]]:
    """Each page of a TIFF, all on one scale, and the fraction done."""
    with _naming_damage(), open_tiff(path) as tiff:
        limits().check("pages", len(tiff.pages), "pages")
        sizes = [page.nbytes for page in pages_of(tiff)]
        limits().check("files", len(sizes), "pages")
        limits().check("unpacked_bytes", sum(sizes), "bytes unpacked")
        scale = shared_scale(
            read_deep_page(path, page).pixels for page in pages_of(tiff) if is_deep(page)
        )
        for done, image in enumerate(_page_images(path, pages_of(tiff), scale), 1):
            yield image, done / len(sizes)
        if lacks_pages(tiff):
            raise InputError(
                f"The pages after page {len(sizes):,} cannot be read. If this TIFF was cut off, "
                "copy it again. Otherwise, save its pages as separate images."
            )


def deep_pixels(path: Path) -> Pixels | None:
    """An image's values as they are stored, if they have more than 8 bits."""
    with _naming_damage():
        if is_tiff(path):
            with open_tiff(path) as tiff:
                page = next(pages_of(tiff))
                return read_deep_page(path, page).pixels if is_deep(page) else None
        with _open(path) as image:
            deep = _deep_png(path, image)
            return deep.pixels if deep else None


@contextmanager
def _naming_damage() -> Iterator[None]:
    try:
        yield
    except UnidentifiedImageError as error:
        raise InputError("This is not an image of a known kind.") from error
    except FileNotFoundError:
        raise
    except DECODING_ERRORS as error:
        raise InputError("This image is damaged or cut off.") from error


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(32)


def _open(path: Path) -> Image.Image:
    start = _start_of(path)
    if not start.startswith((PNG, *GIF)):
        return Image.open(path, formats=FORMATS)
    # Pillow fills an animation's canvas as it opens the file, so the size is checked before.
    layout = ">16xII" if start.startswith(PNG) else "<6xHH"
    width, height = struct.unpack_from(layout, start)
    limits().check_image(width, height, width * height * USUAL_BYTES_PER_PIXEL)
    try:
        return Image.open(path, formats=FORMATS)
    except UnidentifiedImageError as error:
        raise ValueError("The header is damaged.") from error


def _is_deep_png(path: Path, image: Image.Image) -> bool:
    return image.format == "PNG" and _start_of(path)[24] == 16  # the bit depth


def _deep_png(path: Path, image: Image.Image) -> DeepImage | None:
    if _is_deep_png(path, image):
        return read_deep_png(path, image.size, grey=image.mode.startswith("I"))
    return None


def _page_images(
    path: Path, pages: Iterable["TiffPage"], scale: Scale | None
) -> Iterator[Image.Image]:
    with ExitStack() as stack:
        file = None
        for page in pages:
            if is_deep(page):
                orientation = _page_orientation(page)
                yield _upright_rgb(read_deep_page(path, page).to_8_bits(scale), orientation)
            else:
                file = file or stack.enter_context(Image.open(path, formats=["TIFF"]))
                file.seek(page.index)
                _load(file)  # Pillow turns a TIFF upright itself
                yield _upright_rgb(file, 1)


def _load(image: Image.Image, at_least: int | None = None) -> None:
    """Decode the pixels, unless that would pass a limit."""
    width, height = image.size
    each = BYTES_PER_PIXEL.get(image.format or "", USUAL_BYTES_PER_PIXEL)
    coefficient_bytes = 0
    if isinstance(image, JpegImageFile):
        if image.info.get("progressive"):
            # The decoder holds 2 bytes for each sample of the whole picture, even if it reduces it.
            samples = [across * down for _, across, down, _ in image.layer]
            coefficient_bytes = 2 * width * height * sum(samples) // max(samples)
        room = limits().image_bytes - coefficient_bytes
        shrink = next((n for n in (1, 2, 4) if width * height * each <= room * n * n), 8)
        if at_least:
            shrink = max(shrink, min(width, height) // at_least)
        image.draft(None, (max(width // shrink, 1), max(height // shrink, 1)))
    limits().check_image(width, height, image.width * image.height * each + coefficient_bytes)
    image.load()


def _orientation(image: Image.Image) -> int:
    # Not ImageOps.exif_transpose: it writes the EXIF data back, and fails on odd tags.
    orientation: int = image.getexif().get(ExifTags.Base.Orientation, 1)
    return orientation


def _page_orientation(page: "TiffPage") -> int:
    return int(page.tags.valueof("Orientation", 1))


def _upright_rgb(image: Image.Image, orientation: int) -> Image.Image:
    if image.has_transparency_data:
        rgb = Image.new("RGB", image.size, "white")
        for top in range(0, image.height, 256):  # in bands, to spare a copy of a large image
            band = image.crop((0, top, image.width, min(top + 256, image.height))).convert("RGBA")
            rgb.paste(band, (0, top), band)
    else:
        rgb = image.convert("RGB")
    if (turn := EXIF_TRANSPOSES.get(orientation)) is None:
        return rgb
    image.close()  # frees its pixels before another copy is made
    return rgb.transpose(turn)


def fingerprint(image: Image.Image) -> int:
    """A signed 64-bit difference hash. Near-duplicates differ in only a few of its bits."""
    grey = np.asarray(image.convert("L").resize((9, 8), Image.Resampling.BOX))
    return int(np.packbits(grey[:, 1:] > grey[:, :-1]).view(">i8")[0])


def as_jpeg(image: Image.Image, *, quality: int = 85) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()


def as_stored_jpeg(image: Image.Image) -> bytes:
    """Encode a sampled video frame for storage. Models classify this copy, and people see it."""
    return as_jpeg(image, quality=93)


class PortableCopy(NamedTuple):
    content: IO[bytes]
    suffix: str
    size: tuple[int, int]
    """(width, height) in pixels."""


def portable_copy(path: Path) -> PortableCopy:
    """The image as an upright 8-bit JPEG or PNG, which every program shows as FlameWeb does.

    A file that is one already is given unchanged.
    """
    with suppress(*DECODING_ERRORS), Image.open(path, formats=("JPEG", "PNG")) as image:
        png = image.format == "PNG"
        plain = image.mode in ("RGB", "L") and not image.has_transparency_data
        if plain and not _is_deep_png(path, image) and _orientation(image) not in EXIF_TRANSPOSES:
            return PortableCopy(path.open("rb"), ".png" if png else ".jpg", image.size)
    upright = read_image(path)
    return PortableCopy(io.BytesIO(as_stored_jpeg(upright)), ".jpg", upright.size)
