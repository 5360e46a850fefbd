"""Reading still images, in a format detected by content, as upright 8-bit RGB."""

import io
import struct
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError
from pillow_heif import register_heif_opener

from ml.errors import InputError
from ml.readers.limits import limits

register_heif_opener()
Image.MAX_IMAGE_PIXELS = None  # `read_image` applies the product's own limit
FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "HEIF")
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
    try:
        with Image.open(path, formats=FORMATS):
            return True
    except (OSError, ValueError):
        return False


def image_size(path: Path) -> tuple[int, int]:
    """(width, height) in pixels, from the header of an image that is known to be valid."""
    with Image.open(path, formats=FORMATS) as image:
        return image.size


def read_image(path: Path, *, at_least: int | None = None) -> Image.Image:
    """Decode an image. Given `at_least`, a JPEG may come back reduced to no less than that."""
    try:
        with Image.open(path, formats=FORMATS) as image:
            limits().check_pixels(*image.size)
            if at_least:
                image.draft(None, (at_least, at_least))
            image.load()
            # Not ImageOps.exif_transpose: it writes the EXIF data back, and fails on odd tags.
            turn = EXIF_TRANSPOSES.get(image.getexif().get(ExifTags.Base.Orientation, 1))
            return _to_rgb(image if turn is None else image.transpose(turn))
    except UnidentifiedImageError as error:
        raise InputError("This is not an image of a known kind.") from error
    except FileNotFoundError:
        raise
    except (
        OSError,
        ValueError,
        SyntaxError,
        EOFError,
        TypeError,
        RuntimeError,
        struct.error,
    ) as error:
        raise InputError("This image is damaged or cut off.") from error


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):
        # Pillow clips 16-bit grey to 255 where it should scale it.
        image = Image.fromarray((np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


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
