import struct
import zlib

import pytest
from PIL import Image

from ml.errors import InputError
from ml.readers.images import read_image
from tests.samples import encoded


def test_a_huge_png_is_refused_from_its_header(tmp_path):
    png = bytearray(encoded(Image.new("P", (8, 8)), "PNG", transparency=0))
    png[16:24] = struct.pack(">II", 15800, 15800)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (path := tmp_path / "huge.png").write_bytes(png)

    with pytest.raises(InputError, match=r"15800 x 15800 .* FLAMEWEB_MAX_IMAGE_BYTES"):
        read_image(path)


@pytest.mark.parametrize(
    ("kind", "mode"),
    [
        *((kind, "RGB") for kind in ("PNG", "WEBP", "TIFF", "BMP", "GIF", "HEIF", "AVIF")),
        ("PNG", "I;16"),
        ("TIFF", "F"),
    ],
)
def test_an_image_that_needs_too_much_memory_is_refused_by_name(tmp_path, monkeypatch, kind, mode):
    (path := tmp_path / "image").write_bytes(encoded(Image.new(mode, (200, 200)), kind))
    monkeypatch.setenv("FLAMEWEB_MAX_IMAGE_BYTES", "200000")

    with pytest.raises(InputError, match="FLAMEWEB_MAX_IMAGE_BYTES"):
        read_image(path)


def test_a_jpeg_is_reduced_to_fit_the_memory_unless_it_is_progressive(tmp_path, monkeypatch):
    photo = Image.new("RGB", (400, 300))
    photo.save(plain := tmp_path / "plain.jpg")
    photo.save(progressive := tmp_path / "progressive.jpg", progressive=True)
    monkeypatch.setenv("FLAMEWEB_MAX_IMAGE_BYTES", "300000")

    assert read_image(plain).size == (200, 150)
    assert read_image(plain, at_least=64).size == (100, 75)
    with pytest.raises(InputError, match="FLAMEWEB_MAX_IMAGE_BYTES"):
        read_image(progressive)
