import subprocess
import sys
from datetime import time, timedelta

import pytest
import xlsxwriter

from ml.errors import InputError
from ml.readers import sheets, table_batches, tables
from ml.readers.label_tables import read_label_table
from ml.readers.log.options import LogOptions
from ml.readers.log.reading import Log
from ml.readers.mapping import TableMapping
from ml.readers.span_labels import state_labels
from ml.readers.tables import Table

ROWS = "".join(f"2025-03-17 14:00:{n:02},52.{n},480\r\n" for n in range(50))


@pytest.fixture
def saved(tmp_path):
    def path(content, name="table.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return path


@pytest.mark.parametrize(
    ("encoding", "headings"),
    [
        ("cp932", "日時,給炭量,発電機出力"),
        ("cp1252", "Time,Coal flow,Mill outlet (°C)"),
        ("cp1252", "Heure,Débit charbon,Température"),
        ("cp1251", "Время,Уголь,Мельница"),
        ("cp1250", "Czas,Przepływ węgla,Młyn"),
        ("gbk", "时间,给煤量,负荷"),
        ("utf-8", "Time,炉膛,✅"),
        ("utf-16-le", "Time,Coal,Load"),
    ],
)
def test_a_few_words_among_many_numbers_are_decoded(saved, encoding, headings):
    assert Table(saved(f"{headings}\r\n{ROWS}".encode(encoding))).head[0] == headings.split(",")


@pytest.mark.parametrize("cut", [100, 1501, 1502, 1503])
def test_utf_8_is_read_as_such_wherever_the_sample_ends(saved, monkeypatch, cut):
    monkeypatch.setattr(tables, "ENCODING_SAMPLE_BYTES", cut)

    assert list(Table(saved(ROWS + "炉膛" * 200)).rows())[-1] == ["炉膛" * 200]


def test_a_person_can_choose_an_encoding_that_is_not_detected(saved):
    path = saved(f"시간,급탄량,출력\r\n{ROWS}".encode("cp949"))

    assert Table(path, TableMapping(encoding="cp949")).head[0] == ["시간", "급탄량", "출력"]


@pytest.mark.parametrize(
    "page",
    [
        "<html><table><tr><td>Report</table><table><thead><tr><th>Time<th colspan=2>A&amp;B<tbody>"
        "<tr><td>1<td><b>2</b>&nbsp;<td>3</table>",
        '<?xml version="1.0"?><Workbook><Worksheet><Table><Row><Cell><Data>Time</Data></Cell>'
        '<Cell><Data>A&amp;B</Data></Cell><Cell ss:Index="3"></Cell></Row><Row><Cell>1</Cell>'
        "<Cell>2</Cell><Cell>3</Cell></Row></Table></Worksheet></Workbook>",
    ],
    ids=["html", "excel 2003"],
)
def test_a_web_page_under_a_workbooks_name_is_read(saved, page):
    assert Table(saved(page, "report.xls")).head == [["Time", "A&B", ""], ["1", "2", "3"]]


def test_a_person_can_choose_the_sheet(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
        book.add_worksheet("Short").write_row(0, 0, ["a", 1.0])
        book.add_worksheet("Long").write_column(0, 0, [1, 2, 3])

    assert Table(path, TableMapping(sheet="Short")).head == [["a", "1"]]
    with pytest.raises(InputError, match="Choose one of: Long, Short"):
        Table(path, TableMapping(sheet="Other"))


def test_minutes_and_seconds_typed_into_excel_are_not_hours_and_minutes(tmp_path):
    cells = [
        (time(0, 0), time(1, 30), "h:mm"),
        (time(2, 45), timedelta(hours=25, minutes=30), "h:mm"),
        (time(1, 0, 0), time(1, 30, 0), "h:mm:ss"),
    ]
    with xlsxwriter.Workbook(path := tmp_path / "labels.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["file", "start", "end", "state"])
        for row, (start, end, shown) in enumerate(cells, 1):
            sheet.write_row(row, 0, ["a.mp4", "", "", "stable"])
            sheet.write(row, 1, start, book.add_format({"num_format": shown}))
            shown = "[h]:mm:ss" if isinstance(end, timedelta) else shown
            sheet.write(row, 2, end, book.add_format({"num_format": shown}))

    labels = state_labels(read_label_table(path, path.name), LogOptions())

    assert [(each.start_s, each.end_s) for each in labels] == [(0, 90), (165, 1530), (3600, 5400)]


@pytest.fixture
def stray_workbook(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "log.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Time", "Coal"])
        sheet.write_row(1, 0, ["2025-03-17 14:00", 58.5])
        sheet.write("BH1000000", 7)
    return path


def test_a_stray_cell_far_from_the_table_costs_little_memory(stray_workbook):
    script = (
        "import resource, sys, pathlib\n"
        "from ml.readers.log.reading import Log, LogOptions\n"
        "series = Log(pathlib.Path(sys.argv[1])).series('', LogOptions())\n"
        "status = pathlib.Path('/proc/self/status').read_text().split('VmHWM:')[1].split()[0]\n"
        "print(*series.values, max(int(status), resource.getrusage(-1).ru_maxrss))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, stray_workbook], text=True)
    value, peak_kb = printed.split()

    assert value == "58.5"
    assert int(peak_kb) < 600_000


def test_a_large_workbook_with_a_stray_cell_is_read_too(stray_workbook, monkeypatch):
    monkeypatch.setattr(sheets, "SMALL_WORKBOOK_BYTES", 0)

    assert Log(stray_workbook).series("", LogOptions()).values.tolist() == [58.5]


@pytest.mark.parametrize(
    ("content", "limit"),
    [
        ("1," * 1_100_000, "LINE_LENGTH"),
        (ROWS * 20 + "9" * 5_000_000, "LINE_LENGTH"),
        ("a," * 20_000, "COLUMNS"),
    ],
    ids=["first line", "later line", "columns"],
)
def test_a_table_past_a_limit_is_refused_with_the_limits_name(saved, content, limit):
    with pytest.raises(InputError, match=f"FLAMEWEB_MAX_{limit}"):
        Log(saved(content)).series("Column 2", LogOptions())


@pytest.mark.parametrize("size", [7, 40, 2**21])
def test_batches_hold_the_same_rows_wherever_they_are_cut(saved, monkeypatch, size):
    monkeypatch.setattr(table_batches, "BATCH_CHARACTERS", size)
    lines = [
        '"a","b,c"',
        "",
        '6" pipe,2',
        'x, "y,z"',
        '"two\nlines",5',
        '"q""r",',
        "short",
        "1,2,3",
    ]
    table = Table(saved("\r\n".join(lines * 3)))

    rows = [
        row for batch in table_batches.batches(table, [0, 1], skip_rows=0) for row in batch.rows()
    ]

    expected = [("a", "b,c"), ("", ""), ('6" pipe', "2"), ("x", "y,z"), ("two\nlines", "5")]
    expected += [('q"r', ""), ("short", ""), ("1", "2")]
    assert rows == [(line, *cells) for line, cells in enumerate(expected * 3, 1)]
