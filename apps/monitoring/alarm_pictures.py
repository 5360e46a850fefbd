"""An alarm's picture, with its box. The stored picture is never painted on."""

import io

from PIL import Image, ImageDraw

from apps.monitoring.models import Alarm
from ml.box import Box
from ml.readers.images import as_jpeg

OUTLINE = ("black", "white", "white", "black")
"""The colour of each pixel of its width, which shows on flame, smoke and night alike."""


def jpeg_with_box(alarm: Alarm) -> bytes | None:
    """None if the camera had sent no picture."""
    if not (alarm.still and alarm.box):
        return bytes(alarm.still) if alarm.still else None
    image = Image.open(io.BytesIO(alarm.still)).convert("RGB")
    rows, columns = Box(**alarm.box).pixels(*image.size)
    side = len(OUTLINE)  # it lies outside the box, so that it hides nothing of a small flame
    left, top = max(columns.start - side, 0), max(rows.start - side, 0)
    right, bottom = min(columns.stop + side, image.width), min(rows.stop + side, image.height)
    for width, colour in reversed(list(enumerate(OUTLINE, 1))):
        ImageDraw.Draw(image).rectangle((left, top, right - 1, bottom - 1), None, colour, width)
    return as_jpeg(image, quality=90)
