"""Files from real recorders and historians, against the answers that came with them."""

import json

import pytest

from ml.errors import InputError
from ml.readers.inspection import inspect_path
from ml.readers.log.options import LogOptions


@pytest.fixture
def inspect(shared_data):
    def found(name, tag="", **options):
        return inspect_path(
            shared_data / name, site_zone="UTC", tag=tag, options=LogOptions(**options)
        )

    return found


@pytest.mark.parametrize(
    ("name", "frames", "duration_s"),
    [
        ("camera-program-stream.mp4", 74, 3),
        ("header-claims-1000fps.avi", 381, 12.7),
        ("variable-rate.mp4", 576, 34.5),
        ("no-timestamps.h264", 73, 73 / 25),
        ("no-duration-with-timecode.m2v", 1500, 60),
    ],
)
def test_a_video_is_measured_whatever_its_header_says(inspect, name, frames, duration_s):
    found = inspect(f"videos/{name}")

    assert (found["frames"], found["duration_s"]) == (frames, pytest.approx(duration_s, abs=0.1))


def test_an_unsorted_plant_export(inspect):
    found = inspect("logs/coal-plant-unsorted.csv", "DGS3")

    assert (found["good"], round(found["min"], 3), round(found["max"], 3)) == (
        1846,
        48.607,
        115.497,
    )
    assert (found["first"][:16], found["last"][:16]) == ("2019-12-16T05:20", "2020-03-10T20:40")


def test_pi_datalink_blocks_with_error_text_and_absurd_numbers(inspect):
    hourly = inspect("logs/pi-datalink.csv", "EL_Solar_BusBarn_Total_KW")
    daily = inspect("logs/pi-datalink.csv", "EL_Solar_BusBarn_KWH_Dtot")

    assert hourly["good"] + hourly["bad"] == 108_326 - 12
    assert hourly["bad"] == pytest.approx(14_063 + 2, abs=12)
    assert (daily["good"], daily["bad"]) == (4513 - 1102, 1082 + 20)


def test_wincc_asks_for_the_order_of_its_dates(inspect):
    with pytest.raises(InputError, match="1 November or 11 January"):
        inspect("logs/wincc.csv", "TT-602.Proc_Var")

    found = inspect("logs/wincc.csv", "TT-602.Proc_Var", date_order="day_first")

    assert (len(found["tags"]), found["good"], found["max"]) == (3, 5, 19.72837)


def test_wincc_with_only_markers_is_refused(inspect):
    with pytest.raises(InputError, match="no good values"):
        inspect("logs/wincc-no-values.csv")


def test_quoted_decimal_commas_are_settled_by_their_neighbours(inspect):
    found = inspect("logs/quoted-decimal-commas.csv", "Inc_Grille_ST10010_YOUT")

    assert found["good"] == 7
    assert found["min"] <= 1.819 <= found["max"] < 2


def test_a_vendors_quality_code_is_shown_and_counts_as_good(inspect):
    found = inspect("logs/long-with-quality.csv", "MC-VD115_InScaled")

    assert (len(found["tags"]), found["good"], found["quality_codes"]) == (3, 8, ["128"])


def test_the_kaggle_set_with_its_jpegs_named_png(inspect):
    found = inspect("fire/kaggle-fire.zip")

    assert found["labels"] == {"fire": 755, "non_fire": 244}
    assert (found["splits"], found["skipped"]) == ({"train": 799, "test": 200}, [])


def test_the_exports_of_other_tools(inspect, shared_data):
    cases = json.loads((shared_data / "inputs/cases.json").read_text())
    expected = {case["file"]: case["expect"] for case in cases if case["expect"]}
    tags = {case["file"]: case["args"][1:] for case in cases}

    found = {name: inspect(f"inputs/{name}", *tags[name]) for name in expected}

    assert {name: {key: found[name][key] for key in expected[name]} for name in found} == expected
