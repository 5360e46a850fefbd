import math
from datetime import UTC, datetime

import pytest

from ml.errors import InputError
from ml.labels import Label, State
from ml.readers.image_labels import AnnotationReader
from ml.readers.label_tables import read_label_table
from ml.readers.log.options import LogOptions
from ml.readers.span_labels import state_labels


@pytest.fixture
def read(tmp_path):
    def labels(text, **options):
        (path := tmp_path / "labels.csv").write_text(text)
        table = read_label_table(path, path.name)
        found = state_labels(table, LogOptions(**options))
        table.require_a_usable_row()
        return [(each.row.file, each.state, each.start_s, each.end_s) for each in found]

    return labels


def test_a_row_with_no_span_labels_its_whole_file(read):
    assert read("Ratings\n\nFile;State\na.mp4;Semi-stable\nb.mp4;\n") == [
        ("a.mp4", State.SEMI_STABLE, 0, math.inf)
    ]


def test_a_span_is_seconds_or_a_clock_into_its_file(read):
    assert read("file,start_s,end_s,state\na.mp4,5,1:30,unstable\n") == [
        ("a.mp4", State.UNSTABLE, 5, 90)
    ]


def test_dated_spans_are_in_the_logs_zone(read):
    text = "start,end,state\n2025-03-17 22:00,2025-03-17 22:01,stable\n2025-03-17 22:02,2025-03-17 22:03,unstable\n"  # noqa: E501
    noon = datetime(2025, 3, 17, 14, tzinfo=UTC).timestamp()

    assert read(text, time_zone="Asia/Shanghai") == [
        ("", State.STABLE, noon, noon + 60),
        ("", State.UNSTABLE, noon + 120, noon + 180),
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [("a.mp4,,,2", '"2" is not a state'), ("a.mp4,9,3,stable", "the end must come after")],
)
def test_an_error_names_its_line(read, row, message):
    with pytest.raises(InputError, match=f"Line 2: {message}"):
        read(f"file,start,end,state\n{row}\n")


def test_a_bad_row_leaves_the_others(read):
    rows = ["a.mp4,2025-03-17 22:00,5,stable", "a.mp4,1,2,stable", "a.mp4,2,x,stable"]

    assert read("\n".join(["file,start,end,state", *rows])) == [("a.mp4", State.STABLE, 1, 2)]


@pytest.mark.parametrize(
    "text",
    [
        "file,start (min),end (min),state\na.mp4,1,1.5,stable\n",
        "file;start_ms;end_ms;state\na.mp4;60.000,0;90 000;stable\n",
        "file,start,end,state\na.mp4,6E+01,\uff19\uff10,stable\n",
        "file,start_ms,end_ms,state\na.mp4,60000,90000,stable\n",
        "file,Start (mm:ss),End (mm:ss),state\na.mp4,1:00,1:30,stable\n",
        "file,start,duration,state\na.mp4,60,30,stable\nfile,start,duration,state\n",
    ],
)
def test_a_span_is_read_in_the_unit_of_its_heading(read, text):
    assert read(text) == [("a.mp4", State.STABLE, 60, 90)]


@pytest.mark.parametrize(
    "text",
    [
        "date,from,to,state\n2025-03-17,22:00,22:01,stable\n",
        "start_utc,end_utc,state\n2025-03-17 14:00,2025-03-17 14:01,stable\n",
    ],
)
def test_a_span_takes_its_date_and_zone_from_where_they_are_written(read, text):
    assert read(text, time_zone="Asia/Shanghai") == [("", State.STABLE, 1742220000, 1742220060)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,start_frame,end_frame,state\na.mp4,0,250,stable\n", "in frames"),
        ("file,at,state\na.mp4,0,stable\na.mp4,9,unstable\n", "Line 3: line 2 gives the same"),
        ("start,end,state\n2025-02-31 10:00,2025-02-31 11:00,stable\n", "does not exist"),
        ('file,start,end,state\na.mp4,"1,500","3,600",stable\n', "could be 1.500 or 1500"),
        ("file,state\na.mp4,\n", "no labels"),
    ],
)
def test_labels_that_cannot_be_placed_are_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("text", ["a.jpg,1\n", "name,path,label\nFirst,a.jpg,1.0\n"])
def test_an_image_is_labelled_by_a_number(tmp_path, text):
    (path := tmp_path / "labels.csv").write_text(text)

    table = read_label_table(path, "")

    assert [row.file for row in table.rows] == ["a.jpg"]
    assert AnnotationReader(table).read(table.rows).label == Label.FIRE


@pytest.mark.parametrize("name", ["ñ.jpg", "øüüø.jpg", "л.jpg", "烧焰烧烧烧燃.jpg"])
def test_a_few_letters_of_utf_8_are_not_taken_for_a_code_page(tmp_path, name):
    (path := tmp_path / "labels.csv").write_bytes(f"file,label\n{name},fire\n".encode())

    assert read_label_table(path, "").rows[0].file == name


def test_a_log_with_name_and_state_columns_is_no_table_of_labels(tmp_path):
    (path := tmp_path / "log.csv").write_text("Name,Time,Value,State\nCoal,2025-03-17,5,Good\n")

    assert read_label_table(path, "") is None
