import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.errors import InputError
from ml.readers import file_matching
from ml.readers.file_matching import FileId, FileMatches
from ml.readers.formula_guard import guarded, unguarded


def matched(written, names):
    """The name that each written one means, or None."""
    matches = FileMatches(map(FileId, written), [FileId(name) for name in names], "video")

    def meant(name):
        try:
            return names[matches.index_of(FileId(name))]
        except InputError:
            return None

    return [meant(name) for name in written]


@given(st.text("'=+-@ \t\r\na", max_size=4))
def test_the_guard_leaves_no_formula_and_can_be_taken_off(text):
    assert not guarded(text).lstrip().startswith(("=", "+", "-", "@"))
    assert unguarded(guarded(text)) == text


@pytest.mark.parametrize(
    ("written", "names", "expected"),
    [
        ([r"C:\export\day2\ch1.mp4"], ["day1/ch1.mp4", "day2/ch1.mp4"], ["day2/ch1.mp4"]),
        (["ch1.mp4"], ["day1/ch1.mp4", "day2/ch1.mp4"], [None]),
        (["old/a.mp4"], ["new/sub/a.mp4", "new/a.mp4"], ["new/a.mp4"]),
        (["old/A.mp4"], ["new/a.mp4", "new/A.mp4"], ["new/A.mp4"]),
        (["A ", "./top/a.mp4"], ["top/a.mp4"], ["top/a.mp4", "top/a.mp4"]),
        (["day1/a.mp4", "day2/a.mp4"], ["top/day2/a.mp4"], [None, "top/day2/a.mp4"]),
        (["day1/a.mp4", "day2/a.mp4"], ["a.mp4"], [None, None]),
        (["'=a.mp4", "'-b.mp4"], ["=a.mp4", "'-b.mp4"], ["=a.mp4", "'-b.mp4"]),
    ],
)
def test_a_name_means_the_file_whose_path_ends_most_like_it(written, names, expected):
    assert matched(written, names) == expected


def test_the_work_for_a_row_does_not_grow_with_the_files_of_its_name(monkeypatch):
    parsed, parse = [], file_matching._loose_parts
    monkeypatch.setattr(file_matching, "_loose_parts", lambda n: parsed.append(n) or parse(n))
    names = [f"new/{number}/frame.jpg" for number in range(500)]

    found = matched([f"old/{number}/frame.jpg" for number in range(1000)], names)

    assert found == names + [None] * 500
    assert len(parsed) < 10_000
