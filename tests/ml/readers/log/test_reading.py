import csv
import io
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from ml.errors import InputError
from ml.readers.log.options import LogOptions
from ml.readers.log.reading import Log
from ml.readers.log.series import Series
from ml.readers.log.summary import downsample_for_plot, overlap_problem
from ml.readers.log.units import conversion
from tests.ml.readers.log.samples import START, T0, A, B, C, samples

FORMS = {
    "plain": "Time,Coal\n2025-03-17 14:00:00,58.5\n2025-03-17 14:00:10,41\n",
    "no header": "2025-03-17 14:00:00,58.5\n2025-03-17 14:00:10,41\n",
    "titles": "Mill report\nPlant,Unit 3\nFrom,2025-03-17 00:00\n\nTime,Coal\n2025-03-17 14:00:00,58.5\n,\n\n2025-03-17 14:00:10,41\nTotal,99.5\n",  # noqa: E501
    "units row": "Time,Coal\n,t/h\n2025-03-17 14:00:00,58.5\n2025-03-17 14:00:10,41\n",
    "semicolons": "sep=;\r\nZeit;Coal\r\n17.03.2025 14:00:00;58,5\r\n17.03.2025 14:00:10;41\r\n",
    "quoted commas": 'Time,Coal\n17/03/2025 14:00:00,"58,5"\n17/03/2025 14:00:10,41\n',
    "tabs": "Time\tCoal\n3/17/2025 2:00:00 PM\t58.5\n3/17/2025 2:00:10 PM\t41\n",
    "month names": "Time,Coal\n17-Mar-25 14:00:00,58.5\n17-Mar-25 14:00:10,41\n",
    "long month names": 'Time,Coal\n"March 17, 2025 14:00:00",58.5\n"March 17, 2025 14:00:10",41\n',
    "offsets": "Time,Coal\n2025-03-17T22:00:00+08:00,58.5\n2025-03-17T14:00:10Z,41\n",
    "two columns": "Date,Time,Coal\n2025/03/17,14:00:00,58.5\n2025/03/17,14:00:10,41\n",
    "excel days": "Time,Coal\n45733.583333333,58.5\n45733.583449074,41\n",
    "epoch": "ts,Coal\n1742220000,58.5\n1742220010,41\n",
    "epoch ms": "Coal,timestamp\n58.5,1742220000000\n41,1742220010000\n",
    "compact": "Time,Coal\n20250317140000,58.5\n20250317140010,41\n",
    "unsorted, repeated": "Time,Coal\n2025-03-17 14:00:10,41\n2025-03-17 14:00:00,58.5\n2025-03-17 14:00:10,41\n",  # noqa: E501
    "row numbers": ",Time,Coal\n0,2025-03-17 14:00:00,58.5\n1,2025-03-17 14:00:10,41\n",
    "am and pm apart": "Date,Time,AM/PM,Coal\n03/17/2025,02:00:00,PM,58.5\n03/17/2025,02:00:10,PM,41\n",  # noqa: E501
    "offsets apart": "Time,Offset,Coal\n2025-03-17 16:00:00,+02:00,58.5\n2025-03-17 16:00:10,+02:00,41\n",  # noqa: E501
    "zone in a title": "Time zone,UTC+08:00\nTime,Coal\n2025-03-17 22:00:00,58.5\n2025-03-17 22:00:10,41\n",  # noqa: E501
    "guarded from excel": 'Time,Coal\n="2025-03-17 14:00:00",="58.5"\n="2025-03-17 14:00:10",="41"\n',  # noqa: E501
    "dos ending": "Time,Coal\n2025-03-17 14:00:00,58.5\n2025-03-17 14:00:10,41\n\x1a",
    "nul padding": "Time,Coal\n2025-03-17 14:00:00,58.5\n2025-03-17 14:00:10,41\n" + "\0" * 99,
    "padded": "Time , Coal ,\n 2025-03-17 14:00:00 , 58.5 ,\n 2025-03-17 14:00:10 , 41 ,\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_a_log_reads_the_same_however_it_was_saved(read, form):
    series = read(FORMS[form])

    assert samples(series) == [(0, 58.5), (10, 41)]
    assert series.tag == ("Column 2" if form == "no header" else "Coal")


@pytest.mark.parametrize(
    "text",
    [
        "Time,Load,Coal\n2025-03-17 14:00:00,480,58.5\n2025-03-17 14:00:05,481,\n2025-03-17 14:00:10,,41\n",  # noqa: E501
        "Tag,Time,Value\nLoad,2025-03-17 14:00:00,480\nCoal,2025-03-17 14:00:00,58.5\nCoal,2025-03-17 14:00:10,41\n",  # noqa: E501
        "Unit,,,Mill,\nDate,Load,,Date,Coal\n2025-03-01 00:00,480,,2025-03-17 14:00:00,58.5\n,,,2025-03-17 14:00:10,41\n",  # noqa: E501
    ],
    ids=["wide", "long", "side by side"],
)
def test_one_tag_is_picked_out_of_several(read, text):
    assert samples(read(text, "coal")) == [(0, 58.5), (10, 41)]
    with pytest.raises(InputError, match="Choose one of: Load, Coal"):
        read(text)


@pytest.mark.parametrize(
    ("encoding", "tag"),
    [
        ("utf-8-sig", "Kohlemenge Mühle"),
        ("utf-16", "Kohlemenge Mühle"),
        ("cp1252", "Kohlemenge Mühle"),
        ("gbk", "给煤机瞬时给煤量"),
    ],
)
def test_a_tags_name_survives_its_encoding(read, encoding, tag):
    series = read(FORMS["plain"].replace("Coal", tag), encoding=encoding)

    assert (series.tag, samples(series)) == (tag, [(0, 58.5), (10, 41)])


def test_a_workbook_is_read_from_its_largest_sheet(tmp_path):
    with xlsxwriter.Workbook(
        path := tmp_path / "log.xlsx", {"default_date_format": "d/m/yy hh:mm"}
    ) as book:
        book.add_worksheet("Cover").write("A1", "Mill F")
        sheet = book.add_worksheet("Data")
        sheet.write_row("B3", ["Time", "Coal (kg/s)"])
        sheet.write_row("B4", [datetime(2025, 3, 17), 16.25])
        sheet.write_row("B5", [datetime(2025, 3, 17, 14, 0, 10), "I/O Timeout"])

    series = Log(path).series("", LogOptions())

    assert samples(series) == [(-14 * 3600, 16.25), (10, None)]
    assert (series.tag, 16.25 * conversion(series.unit, "t/h")) == ("Coal", 58.5)


def test_text_bad_quality_and_absurd_numbers_are_bad_values_and_never_zero(read):
    cells = ["I/O Timeout,Good", "58,Good", "57,Bad", "3.4e38,Good", "NaN,Good", "56,64", "55,Good"]
    text = "Time,Coal,Quality\n" + "".join(
        f"2025-03-17 14:00:0{n},{c}\n" for n, c in enumerate(cells)
    )

    assert [value for _, value in samples(read(text, bad_codes="64"))] == [
        None,
        58,
        None,
        None,
        None,
        None,
        55,
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Time,Coal\n03/04/2025 14:00,5\n", '"03/04/2025" could be 3 April or 4 March'),
        ("Time,Coal\n13/04/2025 14:00,5\n04/14/2025 14:00,5\n", "has the day first and"),
        ('Time,Coal\n2025-03-17 14:00,"1,819"\n', "could be 1.819 or 1819"),
        (
            "Time,Coal\n" + "".join(f"2025-03-17 14:00,{n}\n" for n in range(9)),
            "dropped the seconds",
        ),
        ("Time,Coal\n14:00:00,5\n14:00:10,6\n", "No column holds dates and times"),
        ("Time,Coal\n2025-03-17 14:00,Bad\n", "no good values"),
        ("\n\n", "empty"),
    ],
)
def test_what_cannot_be_known_is_asked_and_not_guessed(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("newest_first", [False, True])
def test_the_hour_that_daylight_saving_repeats_is_told_apart_by_order(read, newest_first):
    times = [datetime(2025, 10, 25, 23, tzinfo=UTC) + timedelta(minutes=20 * n) for n in range(12)]
    rows = [
        f"{t.astimezone(ZoneInfo('Europe/Berlin')):%Y-%m-%d %H:%M},{n}\n"
        for n, t in enumerate(times)
    ]

    series = read(
        "Time,Coal\n" + "".join(rows[::-1] if newest_first else rows), time_zone="Europe/Berlin"
    )

    assert series.times_s.tolist() == [time.timestamp() for time in times]
    assert series.values.tolist() == list(range(12))


def test_a_time_that_the_clocks_skipped_shows_the_zone_to_be_wrong(read):
    with pytest.raises(InputError, match="clocks of Europe/Berlin skipped"):
        read("Time,Coal\n2025-03-30 02:30,5\n", time_zone="Europe/Berlin")


def test_a_log_past_the_row_limit_is_refused(read, monkeypatch):
    monkeypatch.setenv("FLAMEWEB_MAX_ROWS", "2")

    with pytest.raises(InputError, match="FLAMEWEB_MAX_ROWS"):
        read(FORMS["plain"])


@given(
    rows=st.dictionaries(st.integers(0, 10**6), st.integers(-9999, 99999), min_size=2, max_size=30),
    separator=st.sampled_from(",;\t"),
    mark=st.sampled_from(".,"),
    stamp=st.sampled_from(
        ["%Y-%m-%dT%H:%M:%S", "%d/%m/%Y %H:%M:%S", "%m/%d/%y %I:%M:%S %p", "%d-%b-%y %H:%M:%S"]
    ),
    zone=st.sampled_from(["UTC", "Asia/Kolkata", "America/Chicago"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_whatever_is_written_is_read_back(read, rows, separator, mark, stamp, zone, encoding):
    text = io.StringIO()
    table = csv.writer(text, delimiter=separator)
    table.writerow(["Time", "Coal"])
    for second, cents in rows.items():
        time = (START + timedelta(seconds=second)).astimezone(ZoneInfo(zone))
        table.writerow([f"{time:{stamp}}", f"{cents / 100:.2f}".replace(".", mark)])

    series = read(text.getvalue(), encoding=encoding, time_zone=zone)

    assert samples(series) == [(second, rows[second] / 100) for second in sorted(rows)]


@given(
    times=st.sets(st.integers(0, 300), min_size=2),
    hold_s=st.integers(1, 80),
    asked=st.integers(-5, 300),
)
def test_a_value_is_held_until_the_next_but_no_longer_than_the_hold(times, hold_s, asked):
    stamps = np.array(sorted(times | {301}), dtype=float)
    series = Series(tag="t", times_s=stamps, values=stamps, hold_s=hold_s)
    expected = max((time for time in times if asked - hold_s <= time <= asked), default=np.nan)

    np.testing.assert_equal(series.at(np.array([asked])), [expected])


def test_the_last_value_is_not_held_far_past_the_end_of_the_export(read):
    np.testing.assert_equal(read(FORMS["plain"]).at(T0 + np.array([15, 25])), [41, np.nan])


def test_a_plotted_outline_keeps_a_one_sample_dip():
    values = np.full(100_000, 60.0)
    values[54_321] = 0

    points = downsample_for_plot(Series(tag="t", times_s=np.arange(100_000.0), values=values))

    assert (54_321, 0) in points
    assert len(points) < 5000


def test_a_log_in_another_zone_is_reported_with_both_ranges_and_the_shift():
    video = (START, START + timedelta(minutes=30))
    log = tuple(time - timedelta(hours=8) for time in video)

    text = overlap_problem(log, [video], UTC)

    assert "2025-03-17 06:00 to 2025-03-17 06:30" in text
    assert "2025-03-17 14:00 to 2025-03-17 14:30" in text
    assert "8 h behind" in text
    assert overlap_problem(video, [video], UTC) == ""


@pytest.mark.parametrize(
    "stamp",
    [
        "2025-03-17 15:00:10 CET",
        "Mon Mar 17 10:00:10 EDT 2025",
        "2025-03-17 14:00:10:000",
        "14:00:10 17/03/2025",
        '"Mar 17, 2025 @ 14:00:10.000"',
        "17MAR2025:14:00:10",
        "2025-03-17_14-00-10",
        "'2025-03-17 14:00:10",
        "2025/3/17 下午 2:00:10",
        "2025年3月17日14时00分10秒",
        "2025年3月17日 下午2时0分10秒",
        "2025/03/17 午後 2:00:10",
        "2025-03-17 15:00:10.000 +01:00",
        "\uff12\uff10\uff12\uff15-03-17 14\uff1a00\uff1a10",
    ],
)
def test_a_time_is_read_in_each_historians_spelling(read, stamp):
    assert samples(read(f"Time,Coal\n{stamp},41\n")) == [(10, 41)]


def test_a_zone_in_the_heading_is_the_zone_of_the_times(read):
    assert samples(read("Time (UTC+8),Coal\n2025-03-17 22:00:10,41\n")) == [(10, 41)]


def test_an_abbreviation_of_several_zones_must_fit_the_chosen_one(read):
    text = "Time,Coal\n2025-03-17 22:00:10 CST,41\n"

    assert samples(read(text, time_zone="Asia/Shanghai")) == [(10, 41)]
    with pytest.raises(InputError, match='marked "CST", which is not a time of UTC'):
        read(text)


LAYOUTS = {
    "titled blocks": f"Load,,Coal,\nDate,Value,Date,Value\n{A},1,{A},58.5\n{B},2,{B},41\n",
    "labelled block": f"Tag: Coal\nReport\nTime,Value\n{A},58.5\n{B},41\n",
    "descriptions": f"Tag,Coal\nDescription,Feeder\nUnits,t/h\nMax,80\n{A},58.5\n{B},41\n",
    "dated titles": f"Start,{A},Rows,2\n{B},3\nTime,Coal\n{A},58.5\n{B},41\nSaved,{C}\n",
    "long preamble": "Note\n" * 400 + f"Time,Coal\n{A},58.5\n{B},41\n",
    "commas in titles": f"Mill F, unit 3\nDay, shift\nTime;Coal\n{A};58,5\n{B};41,0\n",
    "dated title over counts": "Saved,2025-03-18\nts,Coal\n1742220000,58.5\n1742220010,41\n",
    "date at midnight": "Date,Time,Coal\n2025-03-17 00:00,14:00,58.5\n2025-03-17,14:00:10,41\n",
    "time on day zero": "Date,Time,Coal\n45733,1899-12-30 14:00,58.5\n45733,14:00:10,41\n",
    "clock apart": "Date,Shift,Time,Coal\n2025-03-17,A,14:00,58.5\n2025-03-17,A,14:00:10,41\n",
    "running hours": f"Time,Running,Coal\n{A},10:30,58.5\n{B},10:31,41\n",
    "odd long form": f"Id,What,When,Reading\n1,Coal,{A},58.5\n1,Coal,{B},41\n2,Load,{C},5\n",
    "long form with a blank tag": f"Tag,Time,Value\nCoal,{A},58.5\nCoal,{B},41\n,{C},7\n",
    "ignition": f"tagpath,intvalue,floatvalue,t_stamp\nCoal,,58.5,{A}\nOn,1,,{A}\nCoal,,41,{B}\n",
    "joined exports": f"Time,Coal\n{A},58.5\nTime,Coal\n{B},41\n",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_tag_is_found_whatever_surrounds_it(read, layout):
    assert samples(read(LAYOUTS[layout], "Coal")) == [(0, 58.5), (10, 41)]


@pytest.mark.parametrize(
    ("heading", "good", "bad"),
    [
        ("Quality,OPCQuality", "0,192", "0,1,24"),
        ("Quality", "192.0", "0,24.0"),
        ("Confidence", "100", "0,-1"),
        ("Status", "Good Not Limited", "0,Bad"),
        ("Quality", "²", ",²"),
    ],
    ids=["wonderware", "codes as floats", "honeywell", "words", "no value"],
)
def test_each_historians_mark_of_a_bad_value_is_heeded(read, heading, good, bad):
    text = f"Tag,Time,Value,{heading}\nCoal,{A},58.5,{good}\nCoal,{B},{bad}\n"

    assert samples(read(text)) == [(0, 58.5), (10, None)]


@pytest.mark.parametrize(
    ("heading", "factor"),
    [("Coal (klb/hr)", 0.45359237), ("coal_kg_h", 0.001), ("Coal kg/s", 3.6), ("MILL_T_D", 1)],
)
def test_a_unit_is_found_in_its_heading(read, heading, factor):
    assert conversion(read(f"Time,{heading}\n{A},5\n").unit, "t/h") == pytest.approx(factor)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"Time,Coal\n{A},58.5\nTime,Load\n{B},500\n", "Line 3: another table starts"),
        (f"Coal\nTime,Value\n{A},58.5\nLoad\nTime,Value\n{B},500\n", "Line 5: another table"),
        (f"Time,Coal\n{A},58,5\n{B},41\n", "Line 2 has more cells"),
        (f'Time,Coal,Note\n{A},58.5,"6 pipe\n{B},41,\n', "quotation mark"),
        (f"Tag,Time,Value,Unit\nCoal,{A},58,t/h\nCoal,{B},16,kg/s\n", "from t/h to kg/s"),
        (f"Time,Coal\n{A},58.5 or so\n", 'such as "58.5 or so"'),
    ],
)
def test_a_table_that_would_give_wrong_values_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text, "Value" if text.startswith("Coal") else "Coal")


@pytest.mark.parametrize("stamp", ["0001-01-01 00:00:00", "#######"])
def test_a_first_row_with_no_real_time_is_left_out_with_a_notice(read, stamp):
    series = read(f"Time,Coal\n{stamp},7\n{B},41\n")

    assert (samples(series), series.notices[0][:13]) == ([(10, 41)], "Rows left out")


def test_the_sheets_that_were_not_read_are_named(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "log.xlsx") as book:
        book.add_worksheet("Monday").write_row("A1", [A, 58.5])
        book.add_worksheet("Tuesday").write_row("A1", ["2025-03-18 14:00", 41])
        book.add_worksheet("Blank")

    assert Log(path).series("", LogOptions()).notices == (
        "Only the longest sheet was read. Left out: Tuesday.",
    )


def test_blocks_may_have_their_times_on_the_right(read):
    text = "Load,Time,Coal,Time\n480,2025-03-01 00:00,58.5,2025-03-17 14:00\n"

    assert samples(read(text, "Coal")) == [(0, 58.5)]
