import time

import numpy as np
import pytest

from apps.historian.exports import pi, ufl
from apps.historian.publishing import upload_values
from apps.historian.tags import all_tags
from apps.monitoring.alarms import out_of_service
from apps.monitoring.history import blocks
from apps.monitoring.models import Block, CoalSample, Flag, Reading
from apps.monitoring.services import write_missing_tags
from ml.burner.camera.view_condition import ViewCondition
from ml.burner.states.causes import Cause
from tests.apps.burner_runs import predictions_of
from tests.apps.historian.reading import at
from tests.apps.historian.ufl import Connector
from tests.apps.scripted_cameras import ScriptedCamera

OK, DIRTY, MOVED = ViewCondition.OK, ViewCondition.DIRTY, ViewCondition.MOVED
EARLIER_RECORD_BYTES = 25
UNKNOWN = (None, None, "bad")


@pytest.fixture
def north():
    """Five seconds: steady, weak, dirty, with no signal, and by a model with no index or view."""
    camera = ScriptedCamera()
    camera.shows(".", stability=97.34, view=OK)
    camera.shows("s", stability=41.26, causes=Cause.DIMMER | Cause.PULSING, view=OK)
    camera.shows(".", stability=80, view=DIRTY)
    camera.shows("-", stability=80, view=MOVED)
    camera.shows(".")
    return camera


def test_each_second_has_a_stability_its_causes_and_a_view_or_is_empty_and_bad(north, read):
    def rows(name):
        return read("changes", "value", "name", "quality", tag=f"burner.F3.{name}")

    assert rows("stability") == [
        (97.3, None, "good"),
        (41.3, None, "good"),
        (80, None, "uncertain"),
        UNKNOWN,
        UNKNOWN,
    ]
    assert rows("causes") == [
        (0, "none", "good"),
        (9, "dimmer_pulsing", "good"),
        (0, "none", "uncertain"),
        UNKNOWN,
        UNKNOWN,
    ]
    assert rows("view") == [
        (0, "ok", "good"),
        (0, "ok", "good"),
        (1, "dirty", "good"),
        UNKNOWN,
        UNKNOWN,
    ]
    span = {"start": at(north.second - 5), "end": at(north.second), "tag": "burner.F3.view"}
    assert read("summary", "name", "seconds", **span) == [("ok", 2), ("dirty", 1), ("moved", 0)]
    assert read("recorded", "value", **span) == [(0,), (1,), (None,)]


def test_pi_gets_their_digital_sets_and_bad_input_for_an_unknown_view(north, api):
    text = api.get("/api/v1/tags/changes/?format=csv&tag=burner.F3.view").text
    events = Connector(ufl.connector_ini(all_tags())).events(text)
    sets = pi.digital_sets(all_tags(), server="pi")

    assert [event[2:4] for event in events] == [(0, 0), (0, 0), (1, 0), (0, 255), (0, 255)]
    assert "pi,FlameWeb_ok_dirty,ok,dirty,moved\r\n" in sets
    assert "pi,FlameWeb_off_firing,off,firing\r\n" in sets
    assert "pi,FlameWeb_none_dimmer,none,dimmer,lifted,dimmer_lifted,shorter," in sets


def test_an_uploads_seconds_carry_them_too():
    predictions = predictions_of([1])
    predictions["stability"], predictions["causes"], predictions["view"] = 55, Cause.LIFTED, MOVED

    assert upload_values(predictions, 1)[["stability", "causes", "view"]].tolist() == [(55, 2, 2)]


def test_an_earlier_releases_block_and_reading_open_whole_and_can_be_written_on(read):
    camera = ScriptedCamera(ago_s=3)
    camera.shows(".s", stability=50, view=DIRTY)
    for block in Block.objects.all():
        records = np.frombuffer(block.values, np.uint8).reshape(blocks.BLOCK_S, -1)
        Block.objects.filter(pk=block.pk).update(values=records[:, :EARLIER_RECORD_BYTES].tobytes())
    Reading.objects.update(value=bytes(Reading.objects.get().value)[:EARLIER_RECORD_BYTES])
    tags = {"tag": "burner.F3.stability,burner.F3.state,burner.F3.view"}
    span = {"start": at(camera.second - 2), "end": at(camera.second), "interval": "1s"}

    assert read("current", "value", **tags) == [(None,), (1,), (None,)]
    earlier = [(None,), (None,), (0,), (1,), (None,), (None,)]
    assert (
        read("interpolated", "value", **tags, **span) == read("changes", "value", **tags) == earlier
    )

    camera.shows("u", stability=3, view=OK)
    assert [value for (value,) in read("changes", "value", **tags)] == [
        None,
        None,
        3,
        0,
        1,
        2,
        None,
        None,
        0,
    ]


def test_an_upgraded_camera_gets_the_tags_of_the_new_alarms(north, read):
    Flag.objects.filter(name__startswith="alarm_maintenance").delete()

    write_missing_tags()

    assert read("current", "name", "quality", tag="burner.F3.alarm_maintenance_active") == [
        ("no", "good")
    ]


@pytest.mark.parametrize(
    ("rates", "taken_out", "expected"),
    [
        ({}, False, ("firing", "uncertain")),
        ({}, True, ("off", "good")),
        ({5: 60}, False, ("firing", "good")),
        ({5: 60}, True, ("firing", "good")),
        ({65: 60, 5: 0}, False, ("firing", "good")),  # a trip is a failure until it has lasted
        ({65: 60, 5: 0}, True, ("off", "good")),
        (dict.fromkeys(range(5, 366, 60), 0.5), False, ("off", "good")),
        (dict.fromkeys(range(100, 500, 60), 0), False, ("firing", "uncertain")),
        ({65: 60, 5: None}, False, ("firing", "uncertain")),
    ],
)
def test_firing_follows_the_coal_rate_and_the_service_state(read, api, rates, taken_out, expected):
    burner = ScriptedCamera().camera.burner
    for ago_s, rate in rates.items():
        CoalSample.objects.create(burner=burner, time_s=time.time() - ago_s, rate=rate)
    if taken_out:
        api.post(f"/api/v1/burners/{burner.pk}/take-out-of-service/", {"reason": "A", "minutes": 9})
    out_of_service.update_service_status()
    serial = blocks.latest_serial()
    out_of_service.update_service_status()

    assert read("current", "name", "quality", tag="*.firing") == [expected] * 2
    assert blocks.latest_serial() == serial


def test_firing_is_empty_before_its_first_value_and_off_for_a_retired_burner(read, api):
    burner = ScriptedCamera().camera.burner
    api.post(f"/api/v1/burners/{burner.pk}/retire/")
    out_of_service.update_service_status()

    assert read("recorded", "value", "quality", tag="burner.F3.firing")[0] == (None, "bad")
    assert read("current", "name", tag="burner.F3.firing") == [("off",)]
