"""What lies beside a table's labels, and could change what they mean."""

import json

import pytest
from PIL import Image

from ml.errors import InputError
from ml.readers.inspection import inspect_path
from ml.readers.label_tables import read_label_table
from ml.readers.log.options import LogOptions
from ml.readers.mapping import TableMapping
from ml.readers.span_labels import state_labels
from tests.samples import encoded, scene, write_zip


@pytest.fixture
def table(tmp_path):
    def read(text, **mapping):
        (path := tmp_path / "labels.csv").write_text(text)
        return read_label_table(path, path.name, TableMapping(**mapping))

    return read


@pytest.fixture
def image_set(tmp_path):
    """Three pictures, with these other files."""

    def inspect(others):
        pictures = {f"p{n}.jpg": encoded(scene(n, fire=n < 2)) for n in range(3)}
        path = write_zip(tmp_path / "set.zip", pictures | others)
        return inspect_path(path, site_zone="UTC", options=LogOptions())

    return inspect


def spans(table):
    return [(each.start_s, each.end_s) for each in state_labels(table, LogOptions())]


def test_a_span_under_unknown_headings_does_not_label_the_whole_video(table):
    text = "file,In,Out,state\nx.mp4,5,0:20,unstable\n"

    assert (spans(doubtful := table(text)), len(doubtful.reading.questions)) == ([], 1)
    assert spans(table(text, roles={"In": "start", "Out": "end"})) == [(5, 20)]


def test_a_clips_size_is_no_span(table):
    assert len(spans(table("file,h,w,state\nx.mp4,48,64,stable\ny.mp4,48,64,unstable\n"))) == 2


@pytest.mark.parametrize(
    "classes",
    [{"classes.csv": "class_id,name\n0,fire\n1,no_fire\n"}, {"classes.txt": "fire\nno_fire\n"}],
)
def test_a_list_of_classes_says_what_a_tables_numbers_mean(image_set, classes):
    found = image_set({"t.csv": "file,class_id\np0.jpg,0\np1.jpg,0\np2.jpg,1\n", **classes})

    assert (found["labels"], found["skipped"]) == ({"fire": 2, "non_fire": 1}, [])


def test_a_class_with_a_confidence_of_zero_is_not_taken_as_present(image_set):
    found = image_set({"t.csv": "ImageID,LabelName,Confidence\np0,Fire,1\np1,Fire,1\np2,Fire,0\n"})

    assert (found["labels"], len(found["questions"])) == ({"fire": 2}, 1)


def test_a_coco_file_that_only_lists_images_labels_none(image_set):
    listed = {"images": [{"id": 0, "file_name": "p0.jpg"}], "annotations": []}

    assert image_set({"image_info_test.json": json.dumps(listed)})["unlabelled"] == 3


def test_a_mask_beside_its_picture_is_left_out(image_set):
    mask = Image.new("1", (160, 120))
    empty = encoded(mask, "PNG")
    mask.paste(1, (40, 40, 80, 80))

    assert (
        image_set({"p0.png": encoded(mask, "PNG"), "p2.png": empty, "night.png": empty})["images"]
        == 4
    )


def test_a_table_of_too_many_labels_is_refused_with_the_limits_name(table, monkeypatch):
    monkeypatch.setenv("FLAMEWEB_MAX_LABEL_ROWS", "2")

    with pytest.raises(InputError, match="FLAMEWEB_MAX_LABEL_ROWS"):
        table("file,label\n" + "a.jpg,fire\n" * 3)
