import time

import pytest

from apps.monitoring.history import flags
from apps.monitoring.models import Alarm, CoalSample, Flag
from ml.burner.camera.view_condition import ViewCondition
from ml.burner.states.causes import Cause
from tests.apps.scripted_cameras import ScriptedCamera


@pytest.fixture
def tile(engineer):
    def fields(*names):
        (found,) = engineer.get("/live/wall.json").json()["tiles"].values()
        return tuple(found[name] for name in names)

    return fields


def take_out(api, camera):
    address = f"/api/v1/burners/{camera.burner_id}/take-out-of-service/"
    api.post(address, {"reason": "Shut down", "minutes": 60})


def test_a_tile_shows_the_index_its_trend_its_causes_and_a_view_that_is_not_ok(tile):
    north = ScriptedCamera(ago_s=120)
    north.shows("." * 40, stability=90, view=ViewCondition.OK)
    north.shows("-" * 40)
    north.shows("s" * 40, stability=41.4, causes=Cause.LIFTED, view=ViewCondition.MOVED)

    assert tile("stability", "causes", "view", "firing") == (
        41,
        "lifted",
        "View moved",
        "Firing (assumed)",
    )
    (points,) = tile("stability_trend")
    changes = [now for before, now in zip([None, *points], points, strict=False) if now != before]
    assert changes[:3] == [90, None, 41]

    CoalSample.objects.create(burner=north.camera.burner, time_s=time.time(), rate=60)
    north.shows(".", view=ViewCondition.OK)
    assert tile("stability", "view", "firing") == (None, "", "Firing")


def test_an_off_burner_looks_calm(tile, api):
    north = ScriptedCamera(ago_s=60)
    take_out(api, north.camera)
    Flag.objects.filter(name=flags.FIRING).update(start_s=north.second)
    north.shows("u" * 60, stability=0, causes=Cause.OUT)

    assert tile("label", "colour", "stability", "causes") == ("Off", "off", None, "")
    trend, points = tile("trend", "stability_trend")
    assert ({colour for colour, *_ in trend}, set(points)) == ({"off"}, {None})

    north.shows("-")
    assert tile("label", "firing") == ("No signal", "Off")


def test_an_off_burner_with_an_active_alarm_does_not_look_calm(tile, api):
    north = ScriptedCamera(ago_s=2)
    north.shows("uu")
    take_out(api, north.camera)

    assert tile("label", "colour", "firing") == ("Unstable", "unstable", "Off")
    api.post(f"/api/v1/alarms/{Alarm.objects.get().pk}/clear/")
    assert tile("label") == ("Off",)
