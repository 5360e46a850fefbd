import io
import zipfile
from datetime import UTC

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from ml.errors import InputError
from ml.readers.file_scan import FileScan
from ml.readers.folder_labels import FolderLabels
from ml.readers.images import read_image
from ml.readers.inspection import inspect_path
from ml.readers.log.options import LogOptions
from ml.readers.sources import walk
from tests.samples import encoded, scene, write_zip

PICTURE = scene(0, fire=True)
JPEG = encoded(PICTURE)


def inspect(path):
    return inspect_path(path, site_zone="UTC", options=LogOptions())


def difference(one, other):
    return np.abs(np.asarray(one, float) - np.asarray(other, float)).mean()


@pytest.mark.parametrize(
    ("kind", "mode"),
    [
        *((kind, "RGB") for kind in ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "HEIF")),
        ("PNG", "RGBA"),
        ("PNG", "P"),
        ("JPEG", "CMYK"),
    ],
)
def test_every_form_of_image_gives_the_same_pixels_whatever_its_name(tmp_path, kind, mode):
    converted = PICTURE.quantize() if mode == "P" else PICTURE.convert(mode)
    (path := tmp_path / "photo.dat").write_bytes(encoded(converted, kind))

    assert difference(read_image(path), PICTURE) < 6


def test_sixteen_bit_grey_is_scaled_and_not_clipped(tmp_path):
    grey = PICTURE.convert("L")
    Image.fromarray(np.asarray(grey, np.uint16) * 257).save(path := tmp_path / "deep.png")

    assert difference(read_image(path), grey.convert("RGB")) == 0


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", ["JPEG", "TIFF", "HEIF"])
def test_a_sideways_photo_comes_out_upright(tmp_path, kind, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    (path := tmp_path / "phone").write_bytes(encoded(PICTURE, kind, exif=exif.tobytes()))
    turned = ImageOps.exif_transpose(Image.open(io.BytesIO(encoded(PICTURE, "PNG", exif=exif))))

    assert difference(read_image(path), turned) < 6


def test_what_hides_under_transparency_is_not_seen(tmp_path):
    Image.new("RGBA", (4, 4), (255, 90, 0, 0)).save(path := tmp_path / "clear.png")

    assert read_image(path).getpixel((0, 0)) == (255, 255, 255)


@pytest.mark.parametrize(
    ("path", "label", "split"),
    [
        ("Training/Fire/1.jpg", "fire", "train"),
        ("Test/No_Fire/1.jpg", "non_fire", "test"),
        ("val/nofire/camera 2/1.jpg", "non_fire", "validation"),
        ("fire_dataset/non_fire_images/1.png", "non_fire", None),
        ("fire_images/1.png", "fire", None),
        ("fireworks/fire.jpg", None, None),
    ],
)
def test_labels_and_splits_come_from_folder_names(path, label, split):
    assert (
        FolderLabels([path, "a/fire/1.jpg", "a/no_fire/1.jpg"]).label(path),
        FolderLabels.split(path),
    ) == (label, split)


@pytest.mark.parametrize("other", ["fire/fire/1.jpg", "fire/set/no_fire/1.jpg", "fire/0/1.jpg"])
def test_a_set_that_is_itself_called_fire_does_not_label_its_unknown_folders(other):
    folders = FolderLabels([other, "fire/smoke/1.jpg"])

    assert folders.label("fire/smoke/1.jpg") is None


def test_a_set_with_no_fire_at_all_labels_the_folders_of_its_cameras():
    path = "non_fire/camera 1/1.jpg"

    assert FolderLabels([path]).label(path) == "non_fire"


def test_system_files_are_ignored_and_unreadable_files_are_listed(tmp_path):
    members = {
        "fire/a.jpg": JPEG,
        "fire/cut.jpg": JPEG[: len(JPEG) // 2],
        "fire/empty.jpg": b"",
        "notes.pdf": b"%PDF-1.4",
        "smoke/b.jpg": JPEG,
        **dict.fromkeys(["__MACOSX/fire/._a.jpg", "fire/.DS_Store", "fire/Thumbs.db"], b"x"),
    }

    found = inspect(write_zip(tmp_path / "set.zip", members))

    assert found["labels"] == {"fire": 1}
    assert found["unlabelled_folders"] == {"set/smoke": 1}
    assert [each["path"] for each in found["skipped"]] == [
        "fire/cut.jpg",
        "fire/empty.jpg",
        "notes.pdf",
    ]


def test_a_table_gives_labels_and_splits(tmp_path):
    table = "Filename;Class;Split\r\nimg\\a.JPG;Fire;train\r\nb;0;test\r\nlost.jpg;fire;\r\n"
    members = {
        "set/img/a.jpg": JPEG,
        "set/img/b.jpg": JPEG,
        "set/labels.csv": table.encode("utf-16"),
    }

    found = inspect(write_zip(tmp_path / "set.zip", members))

    assert found["labels"] == {"fire": 1, "non_fire": 1}
    assert found["splits"] == {"train": 1, "test": 1}
    assert 'Line 4: there is no image "lost.jpg"' in found["skipped"][0]["reason"]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("森林火灾/现场照片.jpg", "gbk"),
        ("Brände/Küche.jpg", "cp850"),
        ("Brände/Küche.jpg", "utf-8"),
    ],
)
def test_a_name_in_a_windows_code_page_survives(tmp_path, name, encoding):
    raw = name.encode(encoding)
    path = write_zip(tmp_path / "set.zip", {"x" * len(raw): JPEG})
    path.write_bytes(path.read_bytes().replace(b"x" * len(raw), raw))

    assert FileScan(UTC).read(walk([path])).images[0].source.name == name


def test_no_member_is_written_where_its_name_says(tmp_path):
    (folder := tmp_path / "inbox").mkdir()
    names = ["../escaped.jpg", f"{tmp_path}/absolute.jpg"]

    found = inspect(write_zip(folder / "set.zip", dict.fromkeys(names, JPEG)))

    assert found["images"] == 2
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["set.zip"]


@pytest.mark.parametrize("limit", ["UNPACKED_BYTES", "FILES", "PIXELS"])
def test_input_past_a_limit_is_refused_by_name(tmp_path, monkeypatch, limit):
    monkeypatch.setenv(f"FLAMEWEB_MAX_{limit}", "1")

    with pytest.raises(InputError, match=f"FLAMEWEB_MAX_{limit}"):
        inspect(write_zip(tmp_path / "set.zip", {"a.jpg": JPEG, "b.jpg": JPEG}))


def test_a_cut_off_zip_is_reported_as_damaged(tmp_path):
    path = write_zip(tmp_path / "set.zip", {"a.jpg": JPEG})
    path.write_bytes(path.read_bytes()[:-40])
    assert not zipfile.is_zipfile(path)

    with pytest.raises(InputError, match="zip is damaged or cut off"):
        inspect(path)
