"""Telling Motion JPEG from a photo, which may also hold several JPEG pictures."""

import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import av
from PIL import Image

START_OF_IMAGE = b"\xff\xd8\xff"
MULTIPART = re.compile(rb"\s*(--|HTTP/|Content-)[\t\r\n -~]*\n\xff\xd8\xff", re.IGNORECASE)
"""A boundary and headers, as a camera sends them over HTTP, and then a JPEG."""
MIN_FRAMES = 3
"""A photo may be followed by a second picture of its size, such as a depth map."""


def is_motion_jpeg(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(2048)
    if not start.startswith(START_OF_IMAGE):
        return bool(MULTIPART.match(start))
    sizes = []
    try:
        for jpeg in islice(_pictures(path), MIN_FRAMES):
            with Image.open(io.BytesIO(jpeg), formats=["JPEG"]) as image:
                # An MPO, a motion photo or a portrait lists its other pictures in one of these.
                if "mp" in image.info or "xmp" in image.info:
                    return False
                sizes.append(image.size)
    except (OSError, ValueError):
        return False
    return len(sizes) == MIN_FRAMES and len(set(sizes)) == 1


def _pictures(path: Path) -> Iterator[bytes]:
    """FFmpeg's parser passes over a thumbnail that is embedded in a picture."""
    parser = av.CodecContext.create("mjpeg", "r")
    with path.open("rb") as file:
        while chunk := file.read(2**18):
            yield from map(bytes, parser.parse(chunk))
    yield from map(bytes, parser.parse(None))
