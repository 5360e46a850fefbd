"""The columns beside a value: its tag, its quality and its unit."""

import pytest

from ml.errors import InputError
from ml.readers.log.options import LogOptions
from ml.readers.log.units import conversion
from ml.readers.mapping import QuestionError, TableMapping
from tests.ml.readers.log.samples import A, B, C, D, samples, table

ONE_BAD = [(0, 58.5), (10, None), (20, 41)]


@pytest.mark.parametrize(
    ("heading", "good", "bad"),
    [
        ("status,questionable,substituted", "0,False,False", "0,True,False"),
        ("Good,Questionable", "True,False", "False,False"),
        ("TagQuality", "Good", "Bad"),
        ("StatusCode", "Good", "BadSensorFailure"),
        ("StatusCode", "0x00000000", "0x808C0000"),
        ("StatusCode", "0", "2156658688"),
        ("status", "0", "-246"),
        ("Parameter Status,Collection Status", "Good,Good", "Bad SensorFailure,Good"),
        ("Parameter Status,Collection Status", "Good,Good", "Good,Bad"),
        ("IP_TREND_QSTATUS", "GOOD", "BAD"),
        ("Quality,Flags", "128,8392704", "20,8392704"),
        ("质量", "好", "坏"),
        ("状态", "正常", "不正常"),
        ("Zustand", "gut", "ungültig"),
        ("Whatever", "OK", "Comm Fail"),
        ("PercentGood", "100", "0"),
        ("IsBad", "0", "1"),
    ],
)
@pytest.mark.parametrize("tag", ["Tag,", ""], ids=["long", "one tag"])
def test_a_zero_of_bad_quality_is_a_bad_value(read, tag, heading, good, bad):
    rows = [f"{A},58.5,{good}", f"{B},0,{bad}", f"{C},41,{good}"]
    text = table(f"{tag}Time,Value,{heading}", *(f"{tag and 'Coal,'}{row}" for row in rows))

    assert samples(read(text)) == ONE_BAD


@pytest.mark.parametrize(
    "heading", ["Coal,Coal_Status,Load,Load_Status", "Coal,Status,Load,Status", "Coal,Q,Load,Q"]
)
def test_each_tags_status_column_speaks_for_that_tag_alone(log, heading):
    rows = [f"{A},58.5,Good,0,Bad", f"{B},0,Bad,480,Good", f"{C},41,Good,481,Good"]
    reader = log(table(f"Time,{heading}", *rows))

    assert reader.tags == ["Coal", "Load"]
    assert samples(reader.series("Coal", LogOptions())) == ONE_BAD
    assert samples(reader.series("Load", LogOptions())) == [(0, None), (10, 480), (20, 481)]


def test_a_last_status_column_that_names_one_tag_leaves_the_others_alone(read):
    text = table("Time,Coal,Load,Load_Status", f"{A},58.5,1,Bad", f"{B},41,2,Good")

    assert samples(read(text, "Coal")) == [(0, 58.5), (10, 41)]


def test_a_mills_running_signal_is_a_tag_and_no_quality(log):
    assert log(table("Time,Coal,Mill_Status", f"{A},58.5,1", f"{B},0,0")).tags == [
        "Coal",
        "Mill_Status",
    ]


@pytest.mark.parametrize(
    ("heading", "running", "stopped"),
    [
        ("Mill Status", "Normal", "Shutdown"),
        ("Coal Status", "Running", "Not running"),
        ("Fault", "0", "1"),
        ("Status", "0", "128"),
    ],
)
def test_a_state_of_the_plant_never_erases_true_zeros_without_a_question(
    read, heading, running, stopped
):
    rows = [f"{A},58.5,{running}", f"{B},0,{stopped}", f"{C},41,{running}", f"{D},40,{running}"]

    with pytest.raises(QuestionError, match=heading):
        read(table(f"Time,Coal,{heading}", *rows), "Coal")


@pytest.mark.parametrize(
    ("heading", "cells"), [("Flame Good", (1, 0)), ("Flame Quality", (128, 70))]
)
def test_a_flame_scanners_signal_is_a_tag(read, heading, cells):
    text = table(f"Time,Coal,{heading}", f"{A},58.5,{cells[0]}", f"{B},0,{cells[1]}")

    assert read(text, "Coal").values.tolist() == [58.5, 0]


def test_a_tag_that_opens_on_many_rows_of_text_can_still_be_chosen(read):
    rows = [f"{1742220000 + n},{'Comm Lost' if n < 700 else 58},1" for n in range(702)]

    assert read(table("ts,Coal,Other", *rows), "Coal").good.sum() == 2


CODED = table("Time,Coal,Status", f"{A},58.5,4", f"{B},0,7", f"{C},41,4")


def test_codes_that_differ_and_are_not_known_are_a_question(log):
    reader = log(CODED)

    with pytest.raises(QuestionError, match=r'"Status" holds quality codes.*"4", "7"'):
        reader.series("", LogOptions())
    assert reader.reading.columns[2].meanings == {"4": "", "7": ""}


def test_the_question_is_answered_by_meanings_or_by_the_bad_codes_or_by_ignoring_it(read):
    assert (
        samples(read(CODED, mapping={"meanings": {"Status": {"4": "good", "7": "bad"}}})) == ONE_BAD
    )
    assert samples(read(CODED, bad_codes="7")) == ONE_BAD
    assert samples(read(CODED, mapping={"roles": {"Status": "ignored"}}))[1] == (10, 0)


def test_a_new_code_is_not_taken_for_the_good_one_that_it_replaces(read):
    with pytest.raises(QuestionError, match='"4"'):
        read(CODED, mapping={"meanings": {"Status": {"9": "good", "7": "bad"}}})


def test_a_new_code_far_into_a_log_is_asked_about(read):
    rows = [f"{1742220000 + n},58,{'Good' if n != 5000 else 'Frozen'}" for n in range(6000)]

    with pytest.raises(QuestionError, match='"Frozen"'):
        read(table("ts,Coal,Quality", *rows))


def beside(normal, on_zero):
    rows = zip((A, B, C, D), (58.5, 0, 41, 40), (normal, on_zero, normal, normal), strict=True)
    return table("Time,Coal,Kz", *(",".join(map(str, row)) for row in rows))


@pytest.mark.parametrize("cells", [("i.O.", "Ersatz"), (0, 1), (192, 0)])
def test_an_unused_column_that_marks_the_zeros_is_a_question(read, cells):
    with pytest.raises(QuestionError, match='"Kz" is not used, but it could say which'):
        read(beside(*cells), "Coal")


@pytest.mark.parametrize("cells", [(1, 0), (80, 0), (480, 300)])
def test_a_signal_that_falls_with_the_coal_is_no_question(read, cells):
    assert read(beside(*cells), "Coal").values.tolist() == [58.5, 0, 41, 40]


def test_a_column_of_remarks_is_listed_and_not_asked_about(log):
    reader = log(table("Time,Coal,Comment", f"{A},58,", f"{B},0,trip", f"{C},0,trip", f"{D},9,"))

    assert len(reader.series("", LogOptions()).values) == 4
    assert [column.role for column in reader.reading.columns] == ["time", "value", "ignored"]


def test_a_second_tag_that_begins_after_the_first_rows_is_not_merged_silently(read):
    rows = [
        f"{1742220000 + 2 * n + k},{name},{k}8"
        for k, name in ((1, "F"), (2, "E"))
        for n in range(700)
    ]
    text = table("ts,Quelle,Menge", *rows)

    with pytest.raises(QuestionError, match='"Quelle" is not used, but it could tell several tags'):
        read(text)
    assert set(read(text, "E", mapping={"roles": {"Quelle": "tag"}}).values) == {28}


def test_mills_that_take_turns_under_their_numbers_are_not_merged_silently(read):
    text = table("ts,Mill,Coal", *(f"{1742220000 + n},{1 + n % 2},{40 + n}" for n in range(8)))

    with pytest.raises(QuestionError, match='"Mill" is not used, but it could tell several tags'):
        read(text, "Coal")
    assert read(text, "2", mapping={"roles": {"Mill": "tag"}}).values.tolist() == [41, 43, 45, 47]


def test_a_confidence_column_belongs_to_the_tag_in_its_heading(read):
    heading = "Time,COAL - Value,COAL - Confidence,AIR - Value,AIR - Confidence"
    text = table(heading, f"{A},58.5,100,1,0", f"{B},0,0,2,100", f"{C},41,100,3,100")

    assert samples(read(text, "COAL - Value")) == ONE_BAD


INFLUX = "#group,false,false,true,true,false,false,true,true\n#datatype,string,long,dateTime:RFC3339,dateTime:RFC3339,dateTime:RFC3339,double,string,string\n#default,_result,,,,,,,\n,result,table,_start,_stop,_time,_value,_field,mill\n"  # noqa: E501
RANGE = "2025-03-17T13:00:00Z,2025-03-17T15:00:00Z"
SEVERAL_TAGS = {
    "influx 2": (
        f"{INFLUX},,0,{RANGE},{A},58.5,coal,F\n,,0,{RANGE},{B},41,coal,F\n\n{INFLUX},,1,{RANGE},{C},480,load,F\n",
        ["coal", "load"],
    ),
    "influx 2, one field": (
        f"{INFLUX},,0,{RANGE},{A},58.5,coal,F\n,,0,{RANGE},{B},41,coal,F\n,,1,{RANGE},{C},9,coal,E\n",
        ["coal F", "coal E"],
    ),
    "influx 1": (
        "name,tags,time,mean\nc,m=F,1742220000000000000,58.5\nc,m=F,1742220010000000000,41\nc,m=E,1742220003000000000,9\n",
        ["c m=F", "c m=E"],
    ),
    "wincc archive": (
        f"ValueID;Timestamp;RealValue;Quality\n7;{A};58,5;128\n7;{B};41;128\n9;{C};480;128\n",
        ["7", "9"],
    ),
    "chinese": (
        f"序号,测点编码,测点描述,采集时间,测点值\n1,F,给煤量,{A},58.5\n2,F,给煤量,{B},41\n3,L,负荷,{C},480\n",
        ["F", "L"],
    ),
    "several values a row": (
        f"Mill,Time,Coal,Air\nF,{A},58.5,1\nE,{A},9,2\nF,{B},41,3\nE,{B},9,4\n",
        ["F Coal", "F Air", "E Coal", "E Air"],
    ),
    "paper recorder": (
        "Start Time,2025/03/17,14:00:00\n\n,,Ch.,CH1,CH2\n,,Tag,Coal,\n,,Unit,kg/s,MW\nDate,Time,sec,,\n2025/03/17,14:00:00,0.000,58.5,1\n2025/03/17,14:00:10,0.000,41,2\n",  # noqa: E501
        ["Coal", "CH2"],
    ),
    "node ids": (
        f"NodeId,Time,Value\nns=2;s=A,{A},58.5\nns=2;s=A,{B},41\nns=2;s=B,{C},9\n",
        ["ns=2;s=A", "ns=2;s=B"],
    ),
    "paths": (f"tagpath,t_stamp,floatvalue\nmill/coal,{A},58.5\nmill/coal,{B},41\n", ["mill/coal"]),
    "times across": (f"Report\nTag,{A},{B},{C}\nCoal,58.5,41,\nLoad,1,2,3\n", ["Coal", "Load"]),
}


@pytest.mark.parametrize("export", SEVERAL_TAGS)
def test_the_tags_of_an_export_are_kept_apart(log, export):
    text, tags = SEVERAL_TAGS[export]
    reader = log(text)

    assert reader.tags == tags
    assert samples(reader.series(tags[0], LogOptions())) == [(0, 58.5), (10, 41)]


@pytest.mark.parametrize(
    "text",
    [
        table("Time,Value,Unit", f"{A},16.25,kg/s"),
        table("Time,Value,UnitsAbbreviation,Good", f"{A},16.25,kg/s,True"),
        table("Time,Coal,Coal_Unit,Load,Load_Unit", f"{A},16.25,kg/s,480,MW"),
        table("Time,Coal,Load", f"{A},16.25 kg/s,480 MW"),
        table("Time;Coal", f"{A};16,25kg/s"),
        table("时间,给煤量\uff08千克/秒\uff09", f"{A},\uff11\uff16\uff0e\uff12\uff15"),
        table("Time,Coal (kg/s) avg", f"{A},16.25"),
        table("Time,coal_kgps", f"{A},16.25"),
        table("Tag: Coal", "Engineering Units: kg/s", "", "Time,Value", f"{A},16.25"),
        table("TIMESTAMP,Coal,Batt,Air", "TS,kg/s,Volts,Deg", ",Avg,Min,Avg", f"{A},16.25,12,1"),
        table("Time,Coal [kg per second]", f"{A},16.25"),
        table(",,Tag,Coal", ",,Unit,kg/s", "Date,Time,sec,", "2025/03/17,14:00:00,0.000,16.25"),
    ],
)
def test_a_unit_is_converted_wherever_it_is_written(log, text):
    reader = log(text)

    assert reader.series(reader.tags[0], LogOptions()).in_unit("t/h").values.tolist() == [58.5]


@pytest.mark.parametrize(
    ("unit", "factor"),
    [
        ("lbm/hr", 0.00045359237),
        ("KLB/HR", 0.45359237),
        ("short ton/h", 0.90718474),
        ("T/Hr", 1),
        ("MT/h", 1),
        ("Mg/h", 1),
        ("g/s", 0.0036),
        ("kg·s⁻¹", 3.6),
        ("吨/天", 1 / 24),
        ("公斤每小时", 0.001),
        ("", 1),
    ],
)
def test_a_flow_is_converted_however_it_is_spelt(unit, factor):
    assert conversion(unit, "t/h") == pytest.approx(factor)


@pytest.mark.parametrize("unit", ["ton/h", "Mlb/hr", "sacks/h", "%", "m3/h", "t", "9**9**9**9"])
def test_an_unknown_or_ambiguous_unit_is_a_question(unit):
    with pytest.raises(QuestionError, match="cannot be converted to t/h"):
        conversion(unit, "t/h")


@pytest.mark.parametrize(
    "text",
    [
        table("Time,Coal (1000 lb/h)", f"{A},100"),
        table("Time,Coal [x1000 lb/hr]", f"{A},100"),
        table("Time,Coal 1000 lb/h", f"{A},100"),
        table("Time,Coal (kg/s dry)", f"{A},100"),
        table("Time,Coal", ",1000 lb/h", f"{A},100"),
        table("Time,Value,Unit", f"{A},100,10^3 kg/h"),
    ],
)
def test_a_unit_with_more_around_it_is_not_taken_for_no_unit(read, text):
    with pytest.raises(QuestionError, match="cannot be converted"):
        read(text).in_unit("t/h")


def test_a_person_can_give_the_unit(read):
    series = read(table("Time,Coal (ton/h)", f"{A},100"), mapping={"unit": "short ton/h"})

    assert series.in_unit("t/h").values == pytest.approx([90.718474])


def test_a_person_can_choose_the_heading_row_and_the_time_column(read):
    text = table("Date,Time,Flow", "Sent,Taken,Menge", f"{D},{A},58.5", f"{D},{B},41")
    series = read(text, mapping={"heading_row": 2, "roles": {"Taken": "time"}})

    assert (series.tag, samples(series)) == ("Menge", [(0, 58.5), (10, 41)])


def test_a_person_can_point_out_a_column_of_epoch_counts(read):
    text = table("Menge,Wann", "58.5,1742220000", "41,1742220010")

    with pytest.raises(InputError, match="No column holds dates"):
        read(text)
    assert samples(read(text, mapping={"roles": {"Wann": "time"}})) == [(0, 58.5), (10, 41)]


@pytest.mark.parametrize(
    ("text", "mapping", "message"),
    [
        ("Timestamp,Coal\n\n", {}, "headings, but no rows"),
        (CODED, {"roles": {"Stat": "quality"}}, 'no column "Stat"'),
        (CODED, {"roles": {"Coal": "ignored"}}, 'role "value"'),
        (CODED, {"roles": {"Time": "ignored", "Coal": "time"}}, '"58.5" is not a date'),
        (CODED, {"heading_row": 9}, "one of the first 4 rows"),
    ],
)
def test_a_refusal_names_its_cause(read, text, mapping, message):
    with pytest.raises(InputError, match=message):
        read(text, mapping=mapping)


@pytest.mark.parametrize(
    "given",
    [
        [],
        {"colums": {}},
        {"roles": {"a": "colour"}},
        {"roles": ["time"]},
        {"meanings": {"7": "bad"}},
        {"encoding": "zip"},
        {"heading_row": "2"},
        {"unit": 5},
    ],
)
def test_a_malformed_mapping_is_refused(given):
    with pytest.raises(InputError):
        TableMapping.from_json(given)
