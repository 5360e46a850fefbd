from datetime import UTC

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from ml.errors import InputError
from ml.progress import silent
from ml.readers.archives import unpack
from ml.readers.file_kinds import FileKind, kind_of
from ml.readers.images import image_size, read_image
from ml.readers.sources import walk
from ml.readers.stills import still_sequences
from ml.readers.video import Video
from tests.samples import write_zip

ROWS, COLUMNS = np.mgrid[:48, :64]
FLAME = np.exp(-((ROWS - 24) ** 2 + (COLUMNS - 32) ** 2) / 150)
"""From 0 in the corners to 1 at the centre."""
ORANGE_FLAME = FLAME[..., None] * [1, 0.5, 0]


def write_png(path, pixels):
    cv2.imwrite(str(path), pixels if pixels.ndim == 2 else pixels[..., ::-1])


def write_lzw(path, pixels):
    cv2.imwrite(
        str(path),
        pixels if pixels.ndim == 2 else pixels[..., ::-1],
        [cv2.IMWRITE_TIFF_COMPRESSION, cv2.IMWRITE_TIFF_COMPRESSION_LZW],
    )


def write_big_endian(path, pixels):
    tifffile.imwrite(path, pixels, byteorder=">", compression="zlib")


def write_planes(path, pixels):
    tifffile.imwrite(path, np.moveaxis(pixels, -1, 0), photometric="rgb", planarconfig="separate")


def levels(path):
    return np.asarray(read_image(path), float)


def centres(members):
    return {each.name: read_image(each.path).getpixel((32, 24))[0] for each, _ in members}


@pytest.mark.parametrize("write", [tifffile.imwrite, write_lzw, write_big_endian])
@pytest.mark.parametrize(
    ("dtype", "low", "high"),
    [
        ("uint16", 0, 255),
        ("uint16", 0, 1023),
        ("uint16", 0, 4095),
        ("uint16", 0, 16383),
        ("uint16", 7600, 8500),
        ("uint16", 29300, 52000),
        ("uint16", 293, 893),
        ("int16", -2000, 9000),
        ("int32", 100_000, 900_000),
        ("uint32", 0, 4e9),
        ("float32", 0, 1),
        ("float32", 293, 893),
        ("float32", -20, 60),
        ("float64", 1e-9, 5e-9),
    ],
)
def test_a_grey_flame_fills_the_levels_whatever_its_values(tmp_path, write, dtype, low, high):
    write(path := tmp_path / "flame.tif", (low + (high - low) * FLAME).astype(dtype))

    assert levels(path)[..., 0] == pytest.approx(255 * FLAME, abs=2)


@pytest.mark.parametrize(
    ("name", "write", "dtype", "high"),
    [
        ("a.png", write_png, "uint16", 4095),
        ("a.png", write_png, "uint16", 65535),
        ("a.tif", write_lzw, "uint16", 1023),
        ("a.tif", write_planes, "uint16", 4095),
        ("a.tif", write_planes, "float32", 1),
        ("a.tif", write_big_endian, "uint16", 16383),
    ],
)
def test_a_colour_flame_keeps_its_colour(tmp_path, name, write, dtype, high):
    write(path := tmp_path / name, (high * ORANGE_FLAME).astype(dtype))

    assert (kind_of(path, name), image_size(path)) == (FileKind.IMAGE, (64, 48))
    assert levels(path) == pytest.approx(255 * ORANGE_FLAME, abs=2)


@pytest.mark.parametrize(
    "pixels",
    [FLAME * 20_000, 20_000 + FLAME * 45_000, np.random.default_rng(0).random((9, 9)) * 65535],
)
def test_a_sixteen_bit_photo_keeps_its_exposure(tmp_path, pixels):
    write_png(path := tmp_path / "photo.png", pixels.astype(np.uint16))

    assert np.array_equal(levels(path)[..., 0], pixels // 256)


@pytest.mark.parametrize(
    ("dtype", "faults"), [("uint16", [0, 65535, 16383]), ("float32", [np.nan, np.inf, -9999])]
)
def test_dead_and_hot_pixels_do_not_set_the_scale(tmp_path, dtype, faults):
    pixels = (7600 + 900 * FLAME).astype(dtype)
    pixels[0, 0], pixels[5:7, 5:7], pixels[40, 9] = faults
    tifffile.imwrite(path := tmp_path / "thermal.tif", pixels)

    assert levels(path)[24, :, 0] == pytest.approx(255 * FLAME[24], abs=2)


@pytest.mark.parametrize("no_data", [-9999, np.finfo(np.float32).min])
def test_a_border_of_missing_values_does_not_set_the_scale(tmp_path, no_data):
    pixels = (300 + 900 * FLAME).astype(np.float32)
    pixels[:8] = no_data
    tifffile.imwrite(path := tmp_path / "mosaic.tif", pixels)

    assert levels(path)[24, :, 0] == pytest.approx(255 * FLAME[24], abs=2)


def test_a_small_flame_is_not_taken_for_hot_pixels(tmp_path):
    pixels = np.random.default_rng(0).normal(7600, 5, (480, 640)).astype(np.uint16)
    pixels[100:104, 100:104] = 9000
    write_png(path := tmp_path / "thermal.png", pixels)

    assert levels(path)[101, 101, 0] == 255
    assert levels(path)[200:].max() < 12


@pytest.mark.parametrize(("value", "level"), [(np.nan, 0), (0, 0), (293, 128), (-5, 128)])
def test_an_image_of_one_value_can_be_read(tmp_path, value, level):
    tifffile.imwrite(path := tmp_path / "flat.tif", np.full((2, 2), value, np.float32))

    assert read_image(path).getcolors() == [(4, (level,) * 3)]


@pytest.mark.parametrize("compression", ["raw", "tiff_lzw"])
def test_a_deep_tiff_is_turned_upright_once(tmp_path, compression):
    pixels = np.zeros((48, 64), np.uint16)
    pixels[:, :16] = 4095
    path = tmp_path / "turned.tif"
    Image.fromarray(pixels).save(path, compression=compression, tiffinfo={274: 6})

    assert image_size(path) == (48, 64)
    assert (levels(path)[:16].min(), levels(path)[16:].max()) == (255, 0)


def test_transparent_parts_of_a_deep_image_are_white(tmp_path):
    pixels = np.zeros((8, 8, 4), np.uint16)
    pixels[:4] = 0, 0, 4095, 65535
    cv2.imwrite(str(path := tmp_path / "a.png"), pixels)

    assert levels(path)[[0, 7], 0].tolist() == [[255, 0, 0], [255, 255, 255]]


def dying_flame():
    return [(7600 + 900 * share * FLAME).astype(np.uint16) for share in (1, 0.5, 0.02)]


def test_stills_of_one_recording_share_a_scale(tmp_path):
    (folder := tmp_path / "stills").mkdir()
    for number, pixels in enumerate(dying_flame()):
        write_png(folder / f"{number}.png", pixels)

    still_sequences(walk([folder]), UTC)[0].write(video := tmp_path / "v.mp4", silent)

    found = [int(frame.rgb()[24, 32, 0]) for frame in Video(video).frames()]
    assert found == pytest.approx([255, 128, 5], abs=4)


@pytest.mark.parametrize("compression", ["raw", "tiff_lzw"])
def test_the_pages_of_a_tiff_share_a_scale(tmp_path, compression):
    first, *others = map(Image.fromarray, dying_flame())
    path = tmp_path / "stack.tif"
    first.save(path, save_all=True, append_images=others, compression=compression)

    assert kind_of(path, path.name) is FileKind.ARCHIVE
    assert centres(unpack(path)) == {"page-1.png": 255, "page-2.png": 128, "page-3.png": 5}
    assert levels(path)[24, 32, 0] == 255


def write_pages(path, *pages):
    with tifffile.TiffWriter(path) as tiff:
        for level, reduced in pages:
            tiff.write(np.full((48, 64), level, np.uint8), subfiletype=int(reduced))
    return path


def test_a_stack_in_a_zip_becomes_a_folder_of_its_pages_without_thumbnails(tmp_path):
    stack = write_pages(tmp_path / "s.tif", (10, False), (99, True), (20, False))
    path = write_zip(tmp_path / "set.zip", {"fire/s.tif": stack.read_bytes()})

    assert centres(unpack(path)) == {"fire/s/page-1.png": 10, "fire/s/page-2.png": 20}


def test_a_cut_off_stack_gives_its_good_pages_and_says_so(tmp_path):
    path = write_pages(tmp_path / "s.tif", (10, False), (20, False))
    with tifffile.TiffFile(path) as tiff:
        path.write_bytes(path.read_bytes()[: tiff.pages[1].offset])
    members = unpack(path)

    assert centres([next(members)]) == {"page-1.png": 10}
    with pytest.raises(InputError, match="pages after page 1 cannot be read"):
        next(members)


def test_a_tiff_with_a_thumbnail_is_one_image(tmp_path):
    path = write_pages(tmp_path / "a.tif", (99, True), (10, False))

    assert kind_of(path, path.name) is FileKind.IMAGE
    assert levels(path).max() == 10


@pytest.mark.parametrize("limit", ["PAGES", "FILES", "UNPACKED_BYTES"])
def test_a_stack_past_a_limit_is_refused_before_its_first_page(tmp_path, monkeypatch, limit):
    monkeypatch.setenv(f"FLAMEWEB_MAX_{limit}", "2")

    with pytest.raises(InputError, match=f"FLAMEWEB_MAX_{limit}"):
        next(unpack(write_pages(tmp_path / "s.tif", *[(1, False)] * 3)))


@pytest.mark.parametrize(("name", "write"), [("a.png", write_png), ("a.tif", write_big_endian)])
@pytest.mark.parametrize("kept", [8, 20, 900])
def test_a_cut_off_deep_image_is_reported_as_damaged(tmp_path, name, write, kept):
    write(path := tmp_path / name, (4095 * FLAME).astype(np.uint16))
    path.write_bytes(path.read_bytes()[:kept])

    with pytest.raises(InputError, match="damaged or cut off"):
        read_image(path)
