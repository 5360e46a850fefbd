import json
from datetime import UTC

import pytest
from PIL import ExifTags, Image, ImageDraw, ImageOps

from ml.errors import InputError
from ml.readers.boxes import Edges, WrittenBox
from ml.readers.file_scan import FileScan
from ml.readers.image_labels import Annotation, PictureId
from ml.readers.inspection import inspect_path
from ml.readers.log.options import LogOptions
from ml.readers.mapping import TableMapping
from ml.readers.sources import walk
from ml.readers.span_labels import state_labels
from tests.annotated_sets import (
    FIRE,
    FORMATS,
    JPEGS,
    coco,
    images,
    voc,
    voc_file,
    write_folder,
    yolo,
)
from tests.samples import encoded, scene, write_zip

NAMES = {"classes.txt": "smoke\nfire\n"}
FIRE_LINE = "1 0.5 0.5 0.2 0.2"


@pytest.fixture
def inspect(tmp_path):
    def describe(files):
        return inspect_path(
            write_zip(tmp_path / "set.zip", files), site_zone="UTC", options=LogOptions()
        )

    return describe


@pytest.fixture
def scan(tmp_path):
    def read(files, **options):
        return FileScan(UTC, **options).read(walk([write_folder(tmp_path / "set", files)]))

    return read


def labels(scan):
    """Each image's label, by its path within the set."""
    listed = scan.table_annotations([PictureId(image.file_id) for image in scan.images])
    return {
        image.source.name.removeprefix("set/"): listed.get(n, Annotation())
        .over(Annotation(label=image.label))
        .label
        for n, image in enumerate(scan.images)
    }


@pytest.mark.parametrize("form", FORMATS)
def test_every_format_gives_the_same_labels_and_boxes(inspect, form):
    folder, annotations = FORMATS[form]

    found = inspect(images(folder) | annotations)

    assert found["labels"] == {"fire": 1, "non_fire": 2}
    assert (found["boxes"], found["smoke"]) == (
        {"fire": 1, "smoke": 2},
        {"smoke": 2, "no_smoke": 1},
    )
    assert found["skipped"] == found["questions"] == []


@pytest.mark.parametrize("names", [{}, NAMES | {"data.yaml": "names: [fire, smoke]"}])
def test_yolo_classes_without_agreed_names_are_a_question(scan, names):
    found = scan(images() | yolo() | names)

    assert labels(found) == {"a.jpg": None, "b.jpg": None, "c.jpg": "non_fire"}
    assert '"1", "0"' in found.label_tables[0].reading.questions[0]
    assert found.logs == []


def test_a_mapping_names_the_classes_of_a_converted_table(scan):
    mapping = TableMapping(meanings={"class": {"0": "ignored", "1": "fire"}})

    found = scan(images() | yolo(), mapping_for=lambda _: mapping)

    assert labels(found) == {"a.jpg": "fire", "b.jpg": "non_fire", "c.jpg": "non_fire"}
    assert found.label_tables[0].converted


def test_one_sets_class_names_are_not_lent_to_another(scan):
    named = images("one/") | yolo("one/") | {"one/classes.txt": "smoke\nfire"}

    found = labels(scan(named | images("two/") | yolo("two/")))

    assert (found["one/a.jpg"], found["two/a.jpg"]) == ("fire", None)


def test_an_unknown_class_leaves_only_the_images_that_it_could_change(scan):
    found = scan(images() | yolo() | {"classes.txt": "glow\nfire"})

    assert labels(found) == {"a.jpg": "fire", "b.jpg": None, "c.jpg": "non_fire"}


def test_a_missing_yolo_file_means_no_objects_only_in_an_annotated_folder(scan):
    files = images("train/images/") | images("test/images/") | NAMES
    files |= {"train/labels/a.txt": FIRE_LINE, "train/labels/b.txt": "1 10 20 30 40"}

    found = scan(files)

    assert {name: label for name, label in labels(found).items() if label} == {
        "train/images/a.jpg": "fire",
        "train/images/c.jpg": "non_fire",
    }
    assert "Line 1 is not in YOLO's format" in found.skipped[0].reason


def test_a_few_yolo_files_among_many_images_are_a_question(inspect):
    files = {f"{number}.jpg": JPEGS["a"] for number in range(12)}

    found = inspect(files | NAMES | {"0.txt": FIRE_LINE})

    assert found["labels"] == {"fire": 1}
    assert "no annotation file" in found["questions"][0]


def test_the_annotations_of_a_missing_image_do_not_pass_to_another_split(scan):
    files = {"test/images/a.jpg": JPEGS["c"], "train/labels/a.txt": FIRE_LINE} | NAMES

    assert labels(scan(files)) == {"test/images/a.jpg": None}


def test_boxes_of_smoke_alone_do_not_undo_a_fire_folder(scan):
    files = {"fire/b.jpg": JPEGS["b"], "fire/b.xml": voc()["b.xml"]}

    assert labels(scan(files)) == {"fire/b.jpg": "fire"}


def test_an_image_that_the_annotations_do_not_cover_stays_unlabelled(scan):
    assert labels(scan(images() | {"d.jpg": JPEGS["a"], "all.json": coco()}))["d.jpg"] is None


def test_image_sets_lists_give_splits(inspect):
    lists = {"train": "a\nb", "val": "c", "trainval": "a\nb\nc", "fire_test": "a  1\nb -1"}
    files = {f"ImageSets/Main/{name}.txt": text for name, text in lists.items()}

    found = inspect(images("JPEGImages/") | voc("Annotations/") | files)

    assert (found["splits"], found["skipped"]) == ({"train": 2, "validation": 1}, [])


def test_a_lists_numbers_follow_the_class_names_beside_it(scan):
    files = {"my fire.jpg": JPEGS["a"], "c.jpg": JPEGS["c"], "list.txt": "my fire.jpg 0\nc.jpg 1"}

    found = labels(scan(files | {"label_list.txt": "0 fire\n1 no fire"}))

    assert found == {"my fire.jpg": "fire", "c.jpg": "non_fire"}


def test_label_studios_choices_find_files_that_it_renamed(scan):
    export = (
        "annotation_id,annotator,choice,image,weather\n"
        '1,1,"{""choices"": [""Fire"", ""Smoke""]}",/data/upload/1/c4103f12-yard_1.jpg,Rain\n'
        "2,1,No Fire,/data/upload/1/25daad3d-b.jpg,Dry\n"
        ",,,/data/upload/1/598f4fe6-c.jpg,\n"
    )
    files = {"yard (1).jpg": JPEGS["a"], "b.jpg": JPEGS["b"], "c.jpg": JPEGS["c"]}

    found = labels(scan(files | {"export.csv": export}))

    assert found == {"yard (1).jpg": "fire", "b.jpg": "non_fire", "c.jpg": None}


def test_an_untagged_image_of_a_cvat_classification_stays_unlabelled(scan):
    listed = '<image name="a.jpg"><tag label="fire"/></image><image name="b.jpg"/>'

    found = labels(scan(images() | {"annotations.xml": f"<annotations>{listed}</annotations>"}))

    assert (found["a.jpg"], found["b.jpg"]) == ("fire", None)


def test_a_cancelled_label_studio_annotation_says_nothing(scan):
    box = {"x": 0, "y": 0, "width": 9, "height": 9, "rectanglelabels": ["fire"]}
    tasks = [
        {"data": {"image": "a.jpg"}, "annotations": [{"result": [{"value": box}]}]},
        {"data": {"image": "b.jpg"}, "annotations": [{"result": [], "was_cancelled": True}]},
    ]

    assert labels(scan(images() | {"tasks.json": json.dumps(tasks)}))["b.jpg"] is None


@pytest.mark.parametrize(
    "text",
    [
        "# CSV_HEADER = metadata_id,file_list,"
        "temporal_segment_start,temporal_segment_end,metadata\n"
        '"1_x","[""a.mp4""]",1.5,8,"{""Flame"":""unstable""}"',
        '# ATTRIBUTE = {"1": {"options": {"0": "stable", "1": "unstable"}}}\n'
        "# CSV_HEADER = metadata_id,file_list,"
        "flags,temporal_coordinates,spatial_coordinates,metadata\n"
        '"1_x","[""a.mp4""]",0,"[1.5,8]","[]","{""1"":""1"",""2"":""windy""}"',
    ],
)
def test_via_segments_label_stretches_of_video(scan, text):
    (span,) = state_labels(scan({"via.csv": text}).label_tables[0], LogOptions())

    assert (span.row.file, span.state.slug, span.start_s, span.end_s) == (
        "a.mp4",
        "unstable",
        1.5,
        8,
    )


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_a_box_drawn_without_exif_rotation_is_turned_with_its_picture(tmp_path, orientation):
    stored, exif = Image.new("L", (160, 80)), Image.Exif()
    ImageDraw.Draw(stored).rectangle((16, 8, 47, 31), fill=255)
    exif[ExifTags.Base.Orientation] = orientation
    stored.save(path := tmp_path / "a.png", exif=exif)
    upright = Edges(*ImageOps.exif_transpose(Image.open(path)).getbbox())
    expected = pytest.approx(upright.as_fractions_of(80, 160))

    assert WrittenBox(Edges(16, 8, 48, 32), (160, 80)).upright(lambda: path) == expected
    assert WrittenBox(upright, (80, 160)).upright(lambda: path) == expected


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.xml", '<!DOCTYPE a [<!ENTITY b "c">]><annotation>&b;</annotation>', "DOCTYPE"),
        ("a.xml", voc_file("a.jpg", [FIRE])[:-9], "damaged or cut off"),
        ("a.xml", voc_file("a.jpg", [("fire", "nan", 0, 1, 1)]), "wrong kind"),
        ("a.json", "[" * 100_000, "damaged or cut off"),
        ("a.json", "[" + "[]," * 3_000_000, "over the limit"),
        ("a.json", '{"images": 3, "annotations": []}', "wrong kind"),
        ("a.json", '{"colour": "red"}', "no annotations"),
        ("a.yaml", "names: " + "[" * 5000, "YAML is damaged"),
        ("a.yaml", "a: &a [x, x]\nb: &b [*a, *a]\nnames: [*b, *b]", "wrong kind"),
        ("data.yaml", "names: [fire]", "only describes a set"),
        ("a.txt", "0 0 0 1 1\n" * 500_000, "over the limit"),
        ("empty.txt", "", "is empty"),
    ],
    ids=lambda value: value[:20],
)
def test_a_faulty_annotation_file_is_refused_with_its_cause(inspect, name, text, cause):
    with pytest.raises(InputError, match=cause):
        inspect({name: text})


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (["fire.0.png", "non_fire_12.jpg", "firetruck.jpg"], ["fire", "non_fire", None]),
        (["IMG_1_Fire.jpg", "cam2-nofire (3).jpg"], ["fire", "non_fire"]),
        (["有火1.jpg", "无火2.jpg"], ["fire", "non_fire"]),
        (["fire_0001.jpg", "fire_0002.jpg"], [None, None]),
        (["fire/non_fire_1.jpg", "no_fire/fire_2.jpg"], ["fire", "non_fire"]),
        (["fire/fire_1.jpg", "fire/non_fire_2.jpg"], ["fire", None]),
        (["fire_and_smoke/1.jpg", "normal/2.jpg"], ["fire", "non_fire"]),
        (["fire_and_smoke/1.jpg"], [None]),
    ],
)
def test_file_names_give_labels_but_a_sets_title_does_not(scan, paths, expected):
    found = labels(scan(dict.fromkeys(paths, JPEGS["a"])))

    assert [found[path] for path in paths] == expected


def test_class_folders_say_whether_there_is_smoke(scan):
    folders = {"fire": None, "fire_and_smoke": True, "neutral": False, "smoke": True}

    found = scan({f"{folder}/1.jpg": JPEGS["a"] for folder in folders})

    assert {image.place.split("/")[1]: image.smoke for image in found.images} == folders


@pytest.mark.parametrize(
    "name", ["masks/a.png", "gt/a.jpg", "SegmentationClass/a.png", "a_mask.png", "labels/9.png"]
)
def test_masks_are_left_out_with_one_notice(inspect, name):
    mask = Image.new("L", (160, 120))
    ImageDraw.Draw(mask).ellipse((40, 30, 100, 90), fill=255)
    content = encoded(mask, "JPEG" if name.endswith("jpg") else "PNG")

    found = inspect(images("fire/") | {f"fire/{name}": content, f"other/{name}": content})

    assert found["images"] == 3
    assert [each["reason"] for each in found["skipped"]] == [
        "Segmentation masks left out, because they are not pictures: 2."
    ]


def test_photographs_are_kept_whatever_their_names(inspect):
    night = Image.new("RGB", (160, 120))
    night.paste(scene(0, fire=True, size=(20, 20)))

    found = inspect(images() | images("masks/") | {"gas_mask.jpg": encoded(night)})

    assert (found["images"], found["skipped"]) == (7, [])
