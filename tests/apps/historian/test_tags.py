import csv
import io
import json
import threading
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from django.db import connection, transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.historian.times import second_at
from apps.monitoring.history import blocks, coal_rates
from apps.monitoring.models import Block, CoalSample
from apps.plant.models import Burner
from apps.registry.models import VersionName
from ml.errors import InputError
from tests.apps.burner_runs import START, campaign_of
from tests.apps.historian.reading import STATE, at
from tests.apps.scripted_cameras import ScriptedCamera, live_values

ZERO = int(START.timestamp())


def test_tags_keep_their_names_when_a_burner_is_renamed(api):
    ScriptedCamera("North, upper", "F 3")
    burner = Burner.objects.get(name="F 3")
    burner.name = "G1"
    burner.save()

    tags = {
        row["tag"]: row["states"]
        for row in api.get("/api/v1/tags/?tag=*F_3*,camera.*").json()["results"]
    }

    assert tags["burner.F_3.state"] == ["stable", "semi_stable", "unstable", "no_signal"]
    assert "camera.North_upper.flicker" in tags


def test_a_camera_with_no_recent_reading_reads_no_signal_and_not_its_last_state(read):
    for name, ago_s in (("Fresh", 3), ("Silent", 11)):
        ScriptedCamera(name, name, ago_s=ago_s).shows("u")

    assert read("current", "name", "quality", "model", tag="camera.*.state,camera.*.health") == [
        ("ok", "good", "F3:1"),
        ("unstable", "good", "F3:1"),
        ("not_watched", "good", None),
        ("no_signal", "bad", None),
    ]


@pytest.mark.parametrize("limit", [1, 2, 1000])
def test_recorded_interpolated_and_summary_agree_however_they_are_paged(read, limit):
    camera = ScriptedCamera()
    first = camera.second
    camera.shows("...ss")
    camera.second += 400
    camera.shows("uuu")
    span = {"start": at(first + 1), "end": at(first + 408), "limit": limit}

    assert read("recorded", "time", "name", "quality", **span) == [
        (at(first + 1), "stable", "good"),
        (at(first + 3), "semi_stable", "good"),
        (at(first + 5), "no_signal", "bad"),
        (at(first + 405), "unstable", "good"),
    ]
    two = {"tag": "burner.F3.flicker,burner.F3.p_unstable", "interval": "202s"}
    assert read("interpolated", "value", **span, **two) == [
        (10,),
        (None,),
        (12,),
        (0,),
        (None,),
        (1,),
    ]
    assert read("summary", "seconds", **span) == [(2,), (2,), (3,), (400,)]


def test_a_poller_hears_that_a_camera_was_switched_off(poll, engineer):
    (camera := ScriptedCamera()).shows(".")

    engineer.post(f"{camera.camera.get_absolute_url()}switch/")

    assert [value for _, value in poll()] == [0, 3]


def test_a_range_of_years_is_paged_and_never_cut(read):
    ScriptedCamera().shows("u")

    assert read("recorded", "name", start="*-100d") == [
        ("no_signal",),
        ("unstable",),
        ("no_signal",),
    ]


def test_csv_and_line_protocol_carry_the_same_values_and_the_next_page(api):
    camera = ScriptedCamera()
    VersionName.objects.update(name='=A"1')
    first = camera.second
    camera.shows("su")
    url = f"/api/v1/tags/recorded/?tag={STATE}&start={at(first)}&limit=1&format="

    table, lines = api.get(f"{url}csv"), api.get(f"{url}line")

    (row,) = csv.DictReader(io.StringIO(table.text))
    assert (row["time"], row["value"], row["model"]) == (at(first), "1", "'=A\"1:1")
    assert lines.text == (
        f'flameweb,tag={STATE} value=1,name="semi_stable",quality="good",model="=A\\"1:1",'
        f'origin="live" {first}000000000\n'
    )
    assert "unstable" in api.get(lines["Link"].split(">")[0][1:]).text


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(st.integers(0, 900), st.integers(1, 400), st.integers(0, 2), st.booleans()),
        max_size=6,
    ),
    st.integers(40, 700),
)
def test_a_poller_ends_with_every_value_and_gets_none_twice(writes, most):
    Block.objects.all().delete()
    cursor, seen, serials, expected = blocks.latest_serial(), {}, [], {}
    for start, length, state, polls in [*writes, (0, 1, 0, True)]:
        blocks.write("a", start, live_values([state] * length), where=lambda *_: True)
        blocks.write("b", start, live_values([state]))
        expected |= dict.fromkeys(range(start, start + length), state)
        while polls and cursor < blocks.latest_serial():
            found, cursor = blocks.changes({"a"}, cursor, most)
            for seconds, values in found.values():
                assert len(values) <= most
                seen |= zip(seconds.tolist(), values["state"].tolist(), strict=True)
                serials += values["serial"].tolist()

    assert seen == expected
    assert len(serials) == len(set(serials))


def test_a_poller_does_not_skip_a_write_that_commits_late(poll):
    campaign_of(1)
    blocks.write("burner.F3", ZERO, live_values([0]))
    begun, polled = threading.Event(), threading.Event()

    def write(second, slow):
        with transaction.atomic():
            blocks.write("burner.F3", second, live_values([1]))
            begun.set()
            polled.wait(slow * 10)
        connection.close()

    writers = [
        threading.Thread(target=write, args=each) for each in ((ZERO + 600, 1), (ZERO + 900, 0))
    ]
    writers[0].start()
    begun.wait()
    writers[1].start()
    writers[1].join(0.5)
    early = poll()
    polled.set()
    for writer in writers:
        writer.join()

    assert early + poll() == [(at(ZERO), 0), (at(ZERO + 600), 1), (at(ZERO + 900), 1)]


def test_a_batch_of_coal_rates_can_be_sent_twice_and_is_all_or_nothing(api):
    campaign_of(1)
    values = [
        {"burner": "F3", "time": "2025-01-01T08:00:00+08:00", "value": 58.2},
        {"burner": "F3", "time": "2025-01-01T00:00:01Z", "value": 58.3, "good": False},
    ]
    faults = [{"burner": "F9"}, {"time": "2025-01-01T00:00:09"}, {"time": "2999-01-01T00:00:00Z"}]
    batches = [values, values, *([values[0] | {"value": 1}, values[0] | fault] for fault in faults)]

    answers = [
        api.post("/api/v1/coal-rates/", {"values": each}, "application/json") for each in batches
    ]

    assert [answer.status_code for answer in answers] == [200, 200, 400, 400, 400]
    assert sorted(CoalSample.objects.values_list("time_s", "rate")) == [
        (ZERO, 58.2),
        (ZERO + 1, None),
    ]


def test_each_bad_coal_rate_is_named_with_its_cause_and_does_not_count_as_coal(api):
    burner = campaign_of(1).burner
    pushed = ["58,2", "I/O Timeout", None, "58.2", -1, True, 1e400, 9999, -9999]
    values = [{"burner": "F3", "time": at(ZERO + n), "value": v} for n, v in enumerate(pushed)]
    body = json.dumps({"values": values}).replace("Infinity", '"inf"')

    answer = api.post("/api/v1/coal-rates/", body, "application/json").json()

    assert answer["stored"] == 9
    assert answer["bad"][0].items() >= values[0].items()
    outside = "It lies outside the plausible range of F3, -2.65 to 265 t/h."
    assert {each["index"]: each["reason"] for each in answer["bad"]} == {
        0: "It is not a number. Write it with a decimal point and no comma, as in 58.2.",
        1: "It is not a number.",
        2: "It is empty.",
        5: "It is not a number.",
        6: "It is not a number.",
        7: outside,
        8: outside,
    }
    assert [coal_rates.coal_is_flowing(burner, ZERO + n - 1) for n in (3, 4, 8)] == [
        True,
        False,
        None,
    ]


def test_a_burners_own_plausible_range_counts(api, engineer):
    burner = campaign_of(1).burner
    fields = {"name": "F3", "unit": "t/h", "semi_stable_from": 27, "stable_from": 53}
    engineer.post(burner.get_absolute_url(), fields | {"plausible_to": 80})
    values = [{"burner": "F3", "time": at(ZERO + rate), "value": rate} for rate in (80, 81)]

    answer = api.post("/api/v1/coal-rates/", {"values": values}, "application/json").json()

    assert [each["value"] for each in answer["bad"]] == [81]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("*", "2025-03-17T20:00:00"),
        ("*-1h", "2025-03-17T19:00:00"),
        ("-1.5h", "2025-03-17T18:30:00"),
        ("* - 1d + 30m", "2025-03-16T20:30:00"),
        ("t", "2025-03-17T16:00:00"),
        ("y 6h", "2025-03-16T22:00:00"),
        ("2025-03-17T14:00:00 08:00", "2025-03-17T06:00:00"),
        ("2025-03-17 14:00:00.250Z", "2025-03-17T14:00:00"),
    ],
)
def test_times_are_read_as_pi_reads_them_even_with_an_unescaped_plus(text, expected):
    now = datetime(2025, 3, 17, 20, tzinfo=UTC)

    assert second_at(text, now, ZoneInfo("Asia/Shanghai")) == np.datetime64(expected).astype(int)


@pytest.mark.parametrize("text", ["*-1", "2025-03-17T14:00:00", "*-999999w", "17-Mar-25", ""])
def test_an_unclear_time_is_refused(text):
    with pytest.raises(InputError):
        second_at(text, START, UTC)
