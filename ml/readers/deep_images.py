"""Decoding PNG and TIFF images of more than 8 bits, which Pillow truncates or cannot open."""

import struct
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageOps

from ml.readers.limits import limits
from ml.readers.pixel_scale import Pixels, Scale, shared_scale

if TYPE_CHECKING:
    from tifffile import TiffPage

WHITE_IS_ZERO, BLACK_IS_ZERO, RGB = range(3)
"""Values of TIFF's PhotometricInterpretation tag."""
ALPHA_SAMPLES = ((1,), (2,))
"""Values of TIFF's ExtraSamples tag."""


@dataclass(frozen=True)
class DeepImage:
    pixels: Pixels
    """Grey or RGB."""
    alpha: Pixels | None = None
    white_is_zero: bool = False

    def to_8_bits(self, scale: Scale | None) -> Image.Image:
        """Without a `scale`, the image gets one of its own."""
        image = _image((scale or shared_scale([self.pixels])).to_8_bits(self.pixels))
        if self.white_is_zero:
            image = ImageOps.invert(image)
        if self.alpha is not None:
            opaque = 1 if self.alpha.dtype.kind == "f" else np.iinfo(self.alpha.dtype).max
            image.putalpha(_image(Scale(0, opaque).to_8_bits(self.alpha)))
        return image


def is_deep(page: "TiffPage") -> bool:
    return page.photometric in (WHITE_IS_ZERO, BLACK_IS_ZERO, RGB) and (
        page.dtype is not None and page.dtype not in (np.uint8, np.bool)
    )


def read_deep_png(path: Path, size: tuple[int, int], *, grey: bool) -> DeepImage:
    _check_size(size, size[0] * size[1] * (2 if grey else 8))
    pixels = _decode_with_opencv(np.memmap(path, mode="r"))
    return DeepImage(pixels[..., :3], pixels[..., 3:] if pixels.shape[2] == 4 else None)


def read_deep_page(path: Path, page: "TiffPage") -> DeepImage:
    _check_size((page.imagewidth, page.imagelength), page.nbytes)
    try:
        planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]
        pixels = planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, -1)
    except (ValueError, KeyError, ImportError, NotImplementedError):
        # tifffile has no decoder of its own for LZW, packed 12-bit pixels and some predictors.
        pixels = _decode_with_opencv(_with_first_page(path, page))
    colours = 3 if page.photometric == RGB else 1
    has_alpha = page.extrasamples in ALPHA_SAMPLES and pixels.shape[2] > colours
    return DeepImage(
        pixels[..., :colours],
        pixels[..., -1:] if has_alpha else None,
        white_is_zero=page.photometric == WHITE_IS_ZERO,
    )


def _with_first_page(path: Path, page: "TiffPage") -> Pixels:
    """The file's bytes, changed in memory only, so that `page` comes first and is not turned.

    OpenCV finds a later page by reading all those before it, which is quadratic for a stack.
    """
    content, layout = np.memmap(path, mode="c"), page.parent.tiff
    struct.pack_into(layout.offsetformat, content.data, layout.offsetsize, page.offset)
    if orientation := page.tags.get("Orientation"):
        struct.pack_into(f"{layout.byteorder}H", content.data, orientation.valueoffset, 1)
    return content


def _decode_with_opencv(content: Pixels) -> Pixels:
    import cv2

    try:
        pixels = cv2.imdecode(content, cv2.IMREAD_UNCHANGED)
    except cv2.error as error:
        raise ValueError(error) from error
    if pixels is None:
        raise ValueError("OpenCV cannot decode this image.")
    if pixels.ndim == 2:
        return pixels[..., None]
    for row in pixels:  # from BGR, without a second copy
        row[:, :3] = row[:, 2::-1]
    return pixels


def _check_size(size: tuple[int, int], decoded_bytes: int) -> None:
    limits().check_image(*size, max(3 * decoded_bytes, decoded_bytes + 8 * size[0] * size[1]))


def _image(levels: Pixels) -> Image.Image:
    return Image.fromarray(levels[..., 0] if levels.shape[2] == 1 else levels)
