import pytest

from apps.monitoring.history.values import VALUE, SmokeState, unpack
from ml.fire.inference.decisions import Reason
from tests.apps.scripted_cameras import live_values
from tests.apps.scripted_fire_cameras import ScriptedFireCamera
from tests.detections import decided, plume


@pytest.mark.parametrize(
    ("decision", "smoke", "p_smoke", "quality"),
    [
        (decided(plume(3, 3)), "smoke", 0.875, "good"),
        (decided(), "no_smoke", 0.125, "good"),
        (decided(reason=Reason.SMOKE), "no_smoke", 0.125, "uncertain"),
        (decided(p_smoke=None), None, None, "bad"),
    ],
)
def test_smoke_has_a_state_a_probability_and_an_alarm_flag(api, decision, smoke, p_smoke, quality):
    ScriptedFireCamera(ago_s=3).sees(decision, decision, decision)

    rows = api.get("/api/v1/tags/current/?tag=camera.Yard.*").json()["results"]
    tags = {row["tag"].removeprefix("camera.Yard."): row for row in rows}

    assert (tags["smoke"]["name"], tags["p_smoke"]["value"]) == (smoke, p_smoke)
    assert tags["smoke"]["quality"] == tags["p_smoke"]["quality"] == quality
    assert tags["alarm_smoke_active"]["value"] == (smoke == "smoke")
    assert tags["state"]["name"] == "non_fire"


def test_seconds_that_were_stored_before_smoke_know_nothing_of_it():
    stored = live_values([2]).tobytes()[: VALUE.fields["p_smoke"][1]]

    (value,) = unpack(stored, 1)

    assert (value["state"], value["smoke"], value["transient"]) == (2, SmokeState.UNKNOWN, 0)
