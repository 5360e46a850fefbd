import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from ml.errors import InputError
from ml.readers.sources import walk
from ml.readers.start_time import check_pattern, start_in_name

SITE = ZoneInfo("Asia/Kolkata")


def at(text):
    """A moment. It is at the site unless the text gives an offset."""
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=SITE)


@pytest.mark.parametrize(
    "name",
    [
        "Burner F 2025-03-17 at 2.05.09 PM.mp4",
        "Screen Recording 2025-03-17 at 2.05.09\u202fpm.mov",
        "2025-03-17 02-05-09 p.m..mp4",
        "2025-03-17 a las 2.05.09 p. m..mp4",
        "20250317_020509PM.mp4",
        "2025-03-17 14.05.09 PM.mp4",
        "录屏2025-03-17 下午2.05.09.mov",
        "2025年3月17日 午後2時5分9秒.mp4",
        "F磨_2025年03月17日14时05分09秒.mp4",
        "2025年03月17日_140509.mp4",
        "\uff12\uff10\uff12\uff15\uff10\uff13\uff11\uff17_\uff11\uff14\uff10\uff15\uff10\uff19.mp4",
        "Burner F - 3-17-2025, 2.05.09pm.mp4",
        "17.03.2025 14-05-09.mp4",
        "cam_01_03172025140509.mp4",
        "17-Mar-2025 14.05.09.mp4",
        "March 17, 2025 at 2.05.09 PM.mp4",
        "2025-3-17 14h05m09s.mp4",
        "01_02_2025_03_17_14_05_09.mp4",
        "Mp4Record/2025-03-17/RecM02_DST20250317_140509_140534_6D28808_1A468F9.mp4",
        "Furnace_00_20250317140509.mp4",
        "0620250317140509.mp4",
        "2025/03/17/140509.mp4",
        "nvr/2025/3/17/burner_f/14-05-09.mp4",
        "202503/17/140509.mp4",
        "20250317/14/140509.mp4",
        "2025年03月17日/14时05分09秒.mp4",
        "copied 2025-06-01/2025-03-17/001/dav/14/14.05.09-14.35.00[R].dav",
        "2025-03/17/14/burner_f/05.09.mp4",
    ],
)
def test_each_way_of_writing_a_time_gives_that_time_at_the_site(name):
    assert start_in_name(name, SITE) == at("2025-03-17 14:05:09")


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("2025-03-17 at 10.05.09 PM.mp4", "2025-03-17 22:05:09"),
        ("2025-03-17 at 12.05.09 AM.mp4", "2025-03-17 00:05:09"),
        ("2025-03-17 at 12.05.09 PM.mp4", "2025-03-17 12:05:09"),
        ("2025-03-17 上午12.05.09.mp4", "2025-03-17 00:05:09"),
        ("2025-03-17 9.05.09.mp4", "2025-03-17 09:05:09"),
        ("2025-03-17_10-05-09_pmill.mp4", "2025-03-17 10:05:09"),
        ("Front - 2-9-2020, 11.21.12pm.mp4", "2020-02-09 23:21:12"),
        ("03.03.2025 14.05.09.mp4", "2025-03-03 14:05:09"),
        ("burner_2025_03_17_14_05__2025_03_17_14_35.mp4", "2025-03-17 14:05"),
        ("20250317_1405-1435.mp4", "2025-03-17 14:05"),
        ("202503171405.mp4", "2025-03-17 14:05"),
        ("20250317T0005Z.mp4", "2025-03-17 00:05Z"),
        ("2025-03-17 2.05 PM.mp4", "2025-03-17 14:05"),
        ("2025年3月17日14点05分.mp4", "2025-03-17 14:05"),
        ("2025/03/17/000000.mp4", "2025-03-17 00:00"),
        ("recordings/2025-03-17/14/burner_f/05.09.mp4", "2025-03-17 14:05:09Z"),
        ("1742220309-1742220311.mp4", "2025-03-17 14:05:09Z"),
        ("cam_1742220309250.mp4", "2025-03-17 14:05:09.250Z"),
        ("burner-1742220309.250117-x7k2.mp4", "2025-03-17 14:05:09.250Z"),
        ("1742220309_-02400.jpg", "2025-03-17 14:05:09Z"),
    ],
)
def test_twelve_hour_clocks_whole_minutes_and_recorders_in_utc_are_read(name, start):
    assert start_in_name(name, SITE) == at(start)


@pytest.mark.parametrize(
    ("name", "offset"),
    [
        ("2025-03-17T14-05-09+0800.mp4", "+08:00"),
        ("2025-03-17T14:05:09+08:00.mp4", "+08:00"),
        ("2025-03-17T14-05-09+08-00.mp4", "+08:00"),
        ("2025-03-17T14-05-09-05-00.mp4", "-05:00"),
        ("2025-03-17T14-05-09.000000+0545.mp4", "+05:45"),
        ("20250317_140509-0500.mp4", "-05:00"),
        ("20250317T140509-0330.jpg", "-03:30"),
        ("20250317T140509Z_cam1.mp4", "Z"),
        ("2025-03-17T14-05-09-000Z.webm", "Z"),
        ("20250317_140509_UTC.mp4", "Z"),
        ("2025-03-17 14.05.09 GMT+8.mp4", "+08:00"),
        ("2025-03-17 14.05.09 (UTC-5).mp4", "-05:00"),
        ("Burner F (a1b2) - 2025-03-17 - 14.05.09+0000.mp4", "Z"),
        ("F 3-17-2025, 2.05.09pm EDT - 3-17-2025, 2.35.00pm EDT.mp4", "-04:00"),
        ("F 3-17-2025, 14.05.09 GMT+1 - 3-17-2025, 14.35.00 GMT+1.mp4", "+01:00"),
    ],
)
def test_a_zone_in_the_name_overrides_the_sites(name, offset):
    assert start_in_name(name, SITE) == at(f"2025-03-17 14:05:09{offset}")


@pytest.mark.parametrize(
    "ending",
    [
        "09.05.09-09.35.00.mp4",
        "09.05.09-10.00.00.mp4",
        "09.05.09-10.00.mp4",
        "090509-0935.mp4",
        "090509-1000.mp4",
        "090509-0001.mp4",
        "090509-05.mp4",
        "090509-0200.jpg",
        "090509Zone2.mp4",
    ],
)
def test_an_end_time_or_a_counter_is_not_an_offset(ending):
    assert start_in_name(f"20250317_{ending}", SITE) == at("2025-03-17 09:05:09")


@pytest.mark.parametrize(
    "name",
    [
        "03-04-2025 14.05.09.mp4",
        "03.04.2025/14.05.09.mp4",
        "12-04-2025 23.50.00 - 13-04-2025 00.20.00.mp4",
        "20250317_010000-0500.mp4",
        "cam_20250619-130509-1000.mp4",
        "SN1712345678.mp4",
        "2025-03-17_1_14_05_09.mp4",
        "2025-03-17_14-05-99.mp4",
        "2025-03-17_2025-03-18.mp4",
        "20250317_1920x1080.mp4",
        "20250317_1440p.mp4",
        "IMG_20250317_0001.jpg",
        "2025-03-17/000123.jpg",
        "2025/03/17/000001.jpg",
        "2025-03-17/fire/123456.jpg",
        "00000001541000000.mp4",
        "0000000042.mp4",
        "1234567890.mp4",
        "2025031714.mp4",
        "fire_12_jpg.rf.ab20190306074318cd0e1742220309ef.jpg",
        "3f1742220309a7.jpg",
        "20250317-1405-4abc-9def-201903060743.jpg",
    ],
)
def test_a_counter_a_hash_or_a_time_in_doubt_gives_no_start(name):
    assert start_in_name(name, SITE) is None


@pytest.mark.parametrize("name", ["2025/03/17/140509.mp4", "2025-03-17/14/burner_f/05.09.mp4"])
def test_a_file_given_alone_keeps_the_folders_that_hold_its_date(tmp_path, name):
    (path := tmp_path / name).parent.mkdir(parents=True)
    path.touch()

    assert [source.name for source in walk([path])] == [name]


@pytest.mark.parametrize(
    ("pattern", "name"),
    [
        ("cam*_{DD.MM.YY_hh-mm-ss}", "week 14/cam12_03.04.25_14-05-09.mp4"),
        ("summer_{MM}{DD}{YYYY}_{hh}{mm}{ss}.mp4", "SUMMER_04032025_140509.MP4"),
        ("{DD MMM YY} {hh.mm.ss AM/PM}", "F 3 Apr 25 2.05.09 pm.mp4"),
        ("{DD-MM-YY hh.mm.ss}", "3-4-25 2.05.09 PM.mp4"),
        ("{YY/MM/DD}/*/{hh}/{mm}m{ss}s", "nvr/25/04/03/burner 7/14/05m09s.mp4"),
        (r"{YYYY-DD-MM}\{hhmmss}", "2025-03-04/140509.mp4"),
        ("{YYYY-DD-MM_hhmmss}", "2025-03-04_140509.mp4"),
        ("ch??{YYMMDDhhmmss}", "ch01250403140509.dav"),
        ("(F)_{epoch}", "1600000000_(F)_1743669309.mp4"),
        ("cam*_{DD.MM.YY_hh-mm-ss}", "another recorder 20250403_140509.mp4"),
    ],
)
def test_a_pattern_comes_first_and_a_name_that_it_misses_is_read_as_usual(pattern, name):
    assert start_in_name(name, SITE, pattern) == at("2025-04-03 14:05:09")


def test_a_pattern_gives_no_start_for_a_date_that_does_not_exist():
    assert start_in_name("31.02.25_1405.mp4", SITE, "{DD.MM.YY_hhmm}") is None


@pytest.mark.parametrize(
    ("pattern", "complaint"),
    [
        ("cam_DD.MM.YY_hh-mm", "no date. Put its fields in braces"),
        ("{MM-DD hh}", "no year"),
        ("{YYYY-MM-DD}", "no hour"),
        ("{YYYY-MM-DD hh ss}", "no minute"),
        ("{YYYY-MM-DD hh-MM}", "the month twice"),
        ("{epoch}_{YYYY}", "the time twice"),
        ("{cam YYYY-MM-DD hh}", "letters that are not a field"),
        ("{YYYY-MM-DD hh", "brace without its pair"),
        ("{epoch}" + "x" * 200, "207 characters, and the limit is 200"),
    ],
)
def test_a_pattern_that_can_give_no_time_is_refused_with_the_cause(pattern, complaint):
    with pytest.raises(InputError, match=complaint):
        check_pattern(pattern)


@pytest.mark.parametrize("name", ["1" * 1000, "a" * 1000, "2025/03/17/" * 90, "2025-03-17 " * 90])
def test_no_name_or_pattern_takes_long_to_match(name):
    began = time.process_time()

    start_in_name(name, SITE, "*?" * 80 + "*{YY}*{MM}*{DD}*{hh}x")

    assert time.process_time() - began < 0.5
