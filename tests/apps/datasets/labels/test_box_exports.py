"""Exports of boxes follow their formats, and import to the same labels and boxes."""

import io
import json
import zipfile

import pytest
import yaml
from PIL import ExifTags, Image

from apps.accounts.models import User
from apps.datasets.labels import voting
from apps.datasets.labels.smoke_and_boxes import DrawnBox
from apps.datasets.models import DatasetKind
from apps.datasets.services import start_import
from tests.samples import encoded, scene, write_zip

FLAME, PLUME = DrawnBox("fire", 0.25, 0.5, 0.5, 0.75), DrawnBox("smoke", 0, 0, 1, 0.25)
EXPORTED = {
    "train/both.jpg": ("fire", True, [FLAME, PLUME]),
    "train/turned.jpg": ("fire", None, [FLAME]),
    "train/plume.webp": ("non_fire", True, [PLUME]),
    "val/plain.png": ("non_fire", False, []),
    "test/flame.jpg": ("fire", False, [FLAME]),
    "test/quiet.jpg": ("non_fire", False, []),
}
LEFT_OUT = {
    "train/a.jpg": ("fire", False, []),
    "train/b.jpg": ("non_fire", True, []),
    "train/c.jpg": ("fire", True, [FLAME]),
    "train/d.jpg": ("fire", True, [PLUME]),
    "train/e.jpg": ("non_fire", None, []),
    "train/f.jpg": ("unclear", False, []),
    "train/g.jpg": ("", True, []),
}


def photograph(number, name):
    """160 by 120 as it is stored. The turned one is shown as 120 by 160."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6 if "turned" in name else 1
    kind = {"jpg": "JPEG", "png": "PNG", "webp": "WEBP"}[name.rpartition(".")[2]]
    return encoded(scene(number, fire=True), kind, exif=exif)


@pytest.fixture
def unlabelled(imported, tmp_path):
    def dataset(names):
        files = {name: photograph(number, name) for number, name in enumerate(names)}
        return imported(write_zip(tmp_path / "set.zip", files), kind=DatasetKind.IMAGES)

    return dataset


@pytest.fixture
def labelled(unlabelled):
    def dataset(answers):
        made, ada = unlabelled(answers), User.objects.create(username="ada")
        for name, (label, smoke, boxes) in answers.items():
            pk = made.pictures.get(path__endswith=name).pk
            said = {} if smoke is None else {"smoke": smoke}
            voting.answer([pk], label, **said, boxes={pk: boxes}, user=ada)
        return made

    return dataset


@pytest.fixture
def export(api):
    return lambda dataset, form: api.get(f"/api/v1/datasets/{dataset.pk}/{form}/").getvalue()


def contents(dataset):
    """By the stem of each file's first name."""
    return {
        picture.path.rpartition("/")[2].rpartition("-")[2].partition(".")[0]: (
            picture.split,
            picture.label,
            picture.smoke,
            [(box.label, *(round(edge, 4) for edge in box.edges)) for box in picture.boxes.all()],
        )
        for picture in dataset.pictures.all()
    }


def member(archive, ending):
    (name,) = (name for name in archive.namelist() if name.endswith(ending))
    return name, archive.read(name)


@pytest.mark.parametrize("form", ["coco", "yolo"])
def test_an_export_imports_to_the_same_labels_and_boxes(labelled, export, imported, tmp_path, form):
    dataset = labelled(EXPORTED | LEFT_OUT)
    (path := tmp_path / "export.zip").write_bytes(export(dataset, form))

    copy = imported(path, kind=DatasetKind.IMAGES)

    assert contents(copy) == {name: row for name, row in contents(dataset).items() if len(name) > 1}
    assert len(contents(copy)) == len(EXPORTED)
    assert not copy.tables.exclude(problem="").exists()


def test_coco_gives_corners_and_sizes_in_pixels_of_the_upright_image(labelled, export):
    archive = zipfile.ZipFile(io.BytesIO(export(labelled(EXPORTED), "coco")))

    document = json.loads(archive.read("annotations/instances_train.json"))

    (image,) = (each for each in document["images"] if "turned" in each["file_name"])
    (box,) = (each for each in document["annotations"] if each["image_id"] == image["id"])
    file = Image.open(archive.open(f"images/train/{image['file_name']}"))
    assert file.size == (image["width"], image["height"]) == (120, 160)
    assert ExifTags.Base.Orientation not in file.getexif()
    assert (box["bbox"], box["area"], box["category_id"]) == ([30, 80, 30, 40], 1200, 1)
    assert [(c["id"], c["name"]) for c in document["categories"]] == [(1, "fire"), (2, "smoke")]


def test_yolo_gives_centres_and_sizes_in_fractions_and_an_empty_file_for_a_negative(
    labelled, export
):
    archive = zipfile.ZipFile(io.BytesIO(export(labelled(EXPORTED), "yolo")))

    name, text = member(archive, "both.txt")

    rows = [list(map(float, line.split())) for line in text.splitlines()]
    assert rows == [[0, 0.375, 0.625, 0.25, 0.25], [1, 0.5, 0.125, 1, 0.25]]
    image = name.replace("labels/", "images/").replace(".txt", ".jpg")
    assert archive.read(image) == photograph(0, "both.jpg")
    assert member(archive, "plain.txt")[1] == b""
    assert yaml.safe_load(archive.read("data.yaml")) == {
        **{split: f"images/{split}" for split in ("train", "val", "test")},
        "names": {0: "fire", 1: "smoke"},
    }


def test_a_set_with_no_smoke_box_exports_fire_alone_and_needs_no_smoke_labels(labelled, export):
    answers = {"a.jpg": ("fire", True, [FLAME]), "b.jpg": ("non_fire", None, [])}
    dataset = labelled(answers | {"c.jpg": ("non_fire", True, [])})

    archive = zipfile.ZipFile(io.BytesIO(export(dataset, "yolo")))

    assert [name[-5:] for name in archive.namelist() if "images/" in name] == ["a.jpg", "b.jpg"]
    assert yaml.safe_load(archive.read("data.yaml"))["names"] == {0: "fire"}


def test_a_set_with_no_boxes_is_refused(labelled, api):
    dataset = labelled({"a.jpg": ("fire", None, []), "b.jpg": ("non_fire", False, [])})

    reply = api.get(f"/api/v1/datasets/{dataset.pk}/coco/")

    assert (reply.status_code, "Draw some boxes" in reply.json()["detail"]) == (400, True)


def test_smoke_comes_back_from_the_labels_csv_and_unknown_stays_unknown(
    labelled, unlabelled, export, work, tmp_path
):
    answers = {name: (*said[:2], []) for name, said in LEFT_OUT.items()}
    answers["smoke/h.jpg"] = ("non_fire", None, [])
    dataset = labelled(answers)
    from_folder = dataset.pictures.get(path__endswith="h.jpg", smoke=True)
    voting.answer([from_folder.pk], smoke=None, user=User.objects.get(username="ada"))
    (path := tmp_path / "labels.csv").write_bytes(export(dataset, "labels"))
    copy = unlabelled(answers)

    start_import(copy, user=None, paths=[str(path)])
    work()

    assert [row[1:3] for row in contents(copy).values()] == [
        answers[path[path.rindex("/") - 5 :]][:2]
        for path in copy.pictures.values_list("path", flat=True)
    ]
    assert not copy.skipped.exists()
