import math
from datetime import UTC, datetime

import pytest

from ml.burner.states import State
from ml.errors import InputError
from ml.readers.label_tables import FileIndex, read_label_rows, state_labels
from ml.readers.log.options import LogOptions


@pytest.fixture
def read(tmp_path):
    def labels(text, **options):
        (path := tmp_path / "labels.csv").write_text(text)
        found = state_labels(read_label_rows(path), LogOptions(**options))
        return [(each.file, each.state, each.start_s, each.end_s) for each in found]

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
def test_a_fault_is_told_with_its_line(read, row, message):
    with pytest.raises(InputError, match=f"Line 2: {message}"):
        read(f"file,start,end,state\n{row}\n")


def test_a_name_that_two_files_share_needs_its_folder():
    index = FileIndex(["day1/ch1.mp4", "day2/ch1.mp4"])

    assert index.find(r"C:\export\day2\ch1.mp4") == 1
    with pytest.raises(InputError, match="Give its folder"):
        index.find("ch1.mp4")
