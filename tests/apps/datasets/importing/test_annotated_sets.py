from collections import Counter

import pytest

from apps.accounts.models import User
from apps.datasets.importing.rereading import reread_table
from apps.datasets.labels import voting
from apps.datasets.labels.editing import label_pictures
from apps.datasets.labels.smoke_and_boxes import DrawnBox
from apps.datasets.models import DatasetKind
from apps.datasets.services import start_import
from apps.datasets.storage.staging import staged
from ml.readers.label_tables import read_label_table
from ml.readers.mapping import TableMapping
from tests.annotated_sets import FORMATS, images, write_folder
from tests.samples import write_zip

FIRE, SMOKE = ("fire", 0.25, 0.25, 0.75, 0.75), ("smoke", 0, 0, 0.5, 0.25)
EXPECTED = [("fire", True, [FIRE, SMOKE]), ("non_fire", True, [SMOKE]), ("non_fire", False, [])]
TABLE = "file,class,x1,y1,x2,y2,split\na.jpg,A,40,30,120,90,test\nb.jpg,B,0,0,80,30,\n"


def contents(dataset):
    columns = ("label", "left", "top", "right", "bottom")
    return [
        (picture.label, picture.smoke, list(picture.boxes.values_list(*columns)))
        for picture in dataset.pictures.order_by("path")
    ]


@pytest.fixture
def add(work, tmp_path):
    def to_dataset(dataset, name, files):
        start_import(dataset, user=None, paths=[str(write_zip(tmp_path / name, files))])
        work()

    return to_dataset


@pytest.mark.parametrize("form", FORMATS)
def test_labels_smoke_and_boxes_are_stored(imported, tmp_path, form):
    folder, annotations = FORMATS[form]

    dataset = imported(
        write_folder(tmp_path / "set", images(folder) | annotations), kind=DatasetKind.IMAGES
    )

    assert contents(dataset) == EXPECTED
    assert not dataset.skipped.exists()


@pytest.mark.parametrize("form", ["YOLO with a list", "VOC", "CreateML"])
def test_annotations_can_follow_their_images_and_come_twice(imported, add, tmp_path, form):
    folder, annotations = FORMATS[form]
    dataset = imported(write_folder(tmp_path / "set", images(folder)), kind=DatasetKind.IMAGES)

    add(dataset, "first.zip", annotations)
    add(dataset, "second.zip", annotations | {"README.txt": "Again"})

    assert contents(dataset) == EXPECTED


def test_one_corrected_yolo_file_leaves_the_other_images_alone(imported, add, tmp_path):
    folder, annotations = FORMATS["YOLO with a list"]
    files = write_folder(tmp_path / "set", images(folder) | annotations)
    dataset = imported(files, kind=DatasetKind.IMAGES)

    add(dataset, "fix.zip", {"train/labels/c.txt": "1 .5 .5 .5 .5", "obj.names": "smoke\nfire"})

    assert contents(dataset) == [*EXPECTED[:2], ("fire", False, [FIRE])]


@pytest.fixture
def dataset(imported, tmp_path):
    return imported(write_folder(tmp_path / "fire", images()), kind=DatasetKind.IMAGES)


@pytest.fixture
def reread(dataset, tmp_path):
    (path := tmp_path / "boxes.csv").write_text(TABLE)

    def table(meanings):
        return meanings and read_label_table(
            path, path.name, TableMapping(meanings={"class": meanings})
        )

    def again(before, after, *others):
        with staged() as stage:
            skipped = reread_table(
                stage, dataset, table(before), table(after), None, others=list(map(table, others))
            )
            with stage.reveal():
                return skipped

    return again


RIGHT, SWAPPED = {"A": "fire", "B": "smoke"}, {"A": "smoke", "B": "fire"}


def test_another_mapping_replaces_what_the_first_gave(dataset, reread):
    reread(None, SWAPPED)
    reread(SWAPPED, RIGHT)

    assert contents(dataset) == [("fire", False, [FIRE]), EXPECTED[1], ("fire", None, [])]


def test_taking_a_table_back_restores_the_folders_labels(dataset, reread):
    unclear = {"A": "unclear", "B": "unclear"}
    for before, after in [(None, SWAPPED), (SWAPPED, unclear), (unclear, RIGHT), (RIGHT, None)]:
        reread(before, after)

    assert contents(dataset) == [("fire", None, [])] * 3
    assert set(dataset.pictures.values_list("split", flat=True)) == {""}


def test_what_another_table_also_gives_is_not_taken_back(dataset, reread):
    reread(None, RIGHT)
    reread(RIGHT, None, RIGHT)

    assert contents(dataset)[1] == EXPECTED[1]


@pytest.mark.parametrize("label", ["non_fire", ""])
def test_reading_again_never_changes_a_persons_label(dataset, reread, label):
    reread(None, RIGHT)
    picture = dataset.pictures.get(path="fire/b.jpg")
    label_pictures([picture.pk], label, author=User.objects.create(username="ada"))

    (notice,) = reread(RIGHT, SWAPPED)

    assert contents(dataset)[1][0] == label
    assert "a person has already labelled" in notice.reason


def test_an_import_never_overwrites_a_persons_smoke_label_or_boxes(imported, add, tmp_path):
    folder, annotations = FORMATS["VOC"]
    dataset = imported(write_folder(tmp_path / "set", images(folder)), kind=DatasetKind.IMAGES)
    a, b, c = dataset.pictures.order_by("path").values_list("pk", flat=True)
    ada = User.objects.create(username="ada")
    voting.answer([a], smoke=False, user=ada)
    voting.answer([b], boxes={b: []}, user=ada)
    voting.answer([c], boxes={c: [DrawnBox(*FIRE), DrawnBox(*SMOKE)]}, user=ada)

    add(dataset, "annotations.zip", annotations)

    assert contents(dataset) == [("fire", False, [FIRE]), ("non_fire", True, []), EXPECTED[0]]
    assert "a person has already labelled the image: 3" in dataset.skipped.get().reason


def test_what_a_person_says_during_an_import_is_kept_too(dataset, tmp_path):
    (path := tmp_path / "boxes.csv").write_text(TABLE)
    table = read_label_table(path, path.name, TableMapping(meanings={"class": RIGHT}))
    a, b, _ = dataset.pictures.order_by("path").values_list("pk", flat=True)
    ada = User.objects.create(username="ada")

    with staged() as stage:
        reread_table(stage, dataset, None, table, None)
        voting.answer([a], boxes={a: [DrawnBox(*SMOKE)]}, user=ada)
        voting.answer([b], smoke=False, user=ada)
        with stage.reveal():
            pass

    assert contents(dataset)[:2] == [("fire", True, [SMOKE]), ("non_fire", False, [])]


@pytest.mark.parametrize("together", [True, False])
def test_a_table_that_says_not_fire_removes_the_imported_fire_box(
    imported, add, tmp_path, together
):
    folder, annotations = FORMATS["VOC"]
    table = {"corrections.csv": "file,label\na.jpg,non_fire\n"}
    files = images(folder) | annotations | (table if together else {})
    dataset = imported(write_folder(tmp_path / "set", files), kind=DatasetKind.IMAGES)

    if not together:
        add(dataset, "later.zip", table)

    assert contents(dataset)[0] == ("non_fire", True, [SMOKE])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "tower-smoke",
            {
                ("train", "non_fire", True, "smoke"): 260,
                ("train", "non_fire", False, None): 260,
                ("test", "non_fire", True, "smoke"): 100,
                ("test", "non_fire", False, None): 100,
            },
        ),
        (
            "small-flames",
            {("train", "fire", None, "fire"): 560, ("test", "fire", None, "fire"): 60},
        ),
    ],
)
@pytest.mark.slow
def test_real_sets_with_boxes_are_ready_to_train_on(imported, shared_data, name, expected):
    dataset = imported(shared_data / "fire" / f"{name}.zip", kind=DatasetKind.IMAGES)

    rows = set(dataset.pictures.values_list("pk", "split", "label", "smoke", "boxes__label"))

    assert Counter(row[1:] for row in rows) == expected
    assert not dataset.skipped.exists()
