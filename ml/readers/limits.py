"""Size limits on the readers' input. Each default is well above real use."""

import os
from dataclasses import dataclass, fields

from ml.errors import InputError

MB, GB = 10**6, 10**9


@dataclass(frozen=True)
class Limits:
    """Each field can be set in the environment: FLAMEWEB_MAX_PIXELS for `pixels`, and so on."""

    upload_bytes: int = 100 * GB
    unpacked_bytes: int = 200 * GB
    files: int = 1_000_000
    pixels: int = 250_000_000
    image_bytes: int = 600 * MB
    """The memory that decoding one still image may take."""
    frame_bytes: int = 40 * MB
    """The size of one decoded video frame, of which a decoder holds many. A 4K frame is 12 MB."""
    pages: int = 20_000
    """The pages of one TIFF file."""
    gap_days: int = 60
    """Gaps in video are not decoded, but a timeline holds a few bytes for each of their seconds."""
    rows: int = 50_000_000
    label_rows: int = 1_000_000
    columns: int = 16_384
    line_length: int = 2_000_000
    """In characters. A day of seconds across the columns of one line fits."""
    workbook_memory: int = 750 * MB

    def check(self, field: str, found: int, what: str) -> None:
        """Refuse `found` if it passes the limit. `what` is its unit, in words."""
        if found > (most := getattr(self, field)):
            raise InputError(
                f"{found:,} {what} is over the limit of {most:,}. An administrator can raise "
                f"FLAMEWEB_MAX_{field.upper()}."
            )

    def check_pixels(self, width: int, height: int) -> None:
        self.check("pixels", width * height, "pixels")

    def check_image(self, width: int, height: int, memory_bytes: int) -> None:
        self.check_pixels(width, height)
        self.check("image_bytes", memory_bytes, f"bytes of memory for {width} x {height} pixels")


def limits() -> Limits:
    given = {}
    for field in fields(Limits):
        if text := os.environ.get(name := f"FLAMEWEB_MAX_{field.name.upper()}"):
            if not text.isdecimal():
                raise InputError(f'{name} must be a whole number, not "{text}".')
            given[field.name] = int(text)
    return Limits(**given)
