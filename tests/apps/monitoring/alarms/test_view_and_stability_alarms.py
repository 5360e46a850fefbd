from datetime import timedelta

import pytest
from django.utils import timezone

from apps.core.models import AuditEntry
from apps.monitoring.models import Alarm, CoalSample, Delivery, Destination, Priority
from apps.plant.models import Burner
from ml.burner.camera.view_condition import ViewCondition
from ml.burner.states.causes import Cause
from tests.apps.scripted_cameras import ScriptedCamera

OK, DIRTY, MOVED = ViewCondition.OK, ViewCondition.DIRTY, ViewCondition.MOVED


@pytest.fixture
def north():
    return ScriptedCamera()


@pytest.fixture
def set_threshold(api, north):
    def post(threshold):
        address = f"/api/v1/burners/{north.camera.burner_id}/stability-alarm/"
        return api.post(address, {"threshold": threshold}, "application/json")

    return post


def test_a_lasting_view_fault_says_what_to_do_and_clears_only_when_the_view_is_ok(north):
    assert north.shows("." * 59, view=DIRTY) == set()
    assert north.shows(".", view=DIRTY) == {"maintenance"}
    alarm = Alarm.objects.get()
    assert (alarm.priority, alarm.cause) == (Priority.LOW, "The view is dirty. Clean the lens.")

    north.shows(".", view=MOVED)
    assert "Aim it again, or accept the new view" in Alarm.objects.get().cause
    assert north.shows("-" * 60, view=OK) == {"maintenance", "camera_lost"}
    assert north.shows("." * 60) == {"maintenance"}  # a model with no reference view
    assert north.shows("." * 9, view=OK) == {"maintenance"}
    assert north.shows(".", view=OK) == set()


@pytest.mark.parametrize("view", [DIRTY, MOVED])
def test_a_view_fault_raises_no_early_warning_and_hides_no_flame_out(north, set_threshold, view):
    set_threshold(60)

    assert north.shows("s" * 200, view=view, stability=30) == {"maintenance"}
    assert north.shows("uu", view=view, stability=0) == {"maintenance", "unstable"}

    alarm = Alarm.objects.get(kind="unstable")
    assert (alarm.priority, f"view was {view.slug}" in alarm.cause) == (Priority.CRITICAL, True)


def test_maintenance_is_shelved_and_sent_like_any_alarm_unless_a_destination_leaves_it_out(
    north, add, api, engineer
):
    add("http://127.0.0.1:9/", name="Workshop")
    add("http://127.0.0.1:9/", name="Pager", skips_maintenance="on")
    add("http://127.0.0.1:9/", name="Shift lead", lowest_priority=Priority.MEDIUM)
    north.shows("." * 60, view=DIRTY)
    alarm = Alarm.objects.get()
    page = engineer.get(alarm.get_absolute_url()).text
    api.post(f"/api/v1/alarms/{alarm.pk}/acknowledge/")
    api.post(f"/api/v1/alarms/{alarm.pk}/shelve/", {"minutes": 5})

    assert ("Compare the view" in page, "saved as a label" in page) == (True, False)
    assert [(each.destination.name, each.message["event"]) for each in Delivery.objects.all()] == [
        ("Workshop", event) for event in ("raised", "acknowledged", "shelved")
    ]
    assert "Clean the lens" in Delivery.objects.first().message["text"]
    tags = api.get("/api/v1/tags/current/?tag=burner.F3.alarm_maintenance_*").json()["results"]
    assert [row["name"] for row in tags] == ["yes"] * 3
    north.shows("uu")
    assert Delivery.objects.filter(message__kind="unstable").count() == Destination.objects.count()


def test_the_low_stability_alarm_is_off_until_it_has_a_threshold(north, set_threshold):
    assert north.shows("." * 100, stability=1) == set()

    assert set_threshold(60).json()["stability_threshold"] == 60
    assert north.shows("." * 100, stability=60) == set()
    assert north.shows("." * 29, stability=59.9) == set()
    assert north.shows(".", stability=42.5, causes=Cause.DIMMER | Cause.LIFTED) == {"low_stability"}
    assert Alarm.objects.get().cause == (
        "The stability index was 42.5, and the threshold is 60. The flame was dimmer, lifted."
    )

    set_threshold(None)
    assert north.shows("." * 10, stability=1) == set()
    assert AuditEntry.objects.filter(text__contains="low-stability alarm of F3").count() == 2


def test_an_index_that_wavers_around_the_threshold_raises_one_alarm(north, set_threshold):
    set_threshold(60)
    for _ in range(5):
        north.shows("." * 40, stability=58)
        assert north.shows("." * 40, stability=64.9) == {"low_stability"}

    assert "low_stability" in north.shows("-" * 40, stability=99)
    assert north.shows("." * 10, stability=65) == set()
    assert Alarm.objects.filter(kind="low_stability").count() == 1


def test_a_burner_with_no_coal_or_out_of_service_raises_no_low_stability(north, set_threshold):
    set_threshold(60)
    CoalSample.objects.create(burner=north.camera.burner, time_s=north.second, rate=0)
    assert north.shows("." * 80, stability=5) == set()

    Burner.objects.update(out_of_service_until=timezone.now() + timedelta(days=1))
    assert north.shows("." * 200, stability=5) == set()


@pytest.mark.parametrize("threshold", [0, 101, 59.5, "low"])
def test_a_threshold_outside_the_index_is_refused(set_threshold, threshold):
    assert set_threshold(threshold).status_code == 400


def test_the_burners_page_sets_the_threshold_too(north, engineer):
    fields = {"name": "F3", "unit": "t/h", "semi_stable_from": 27, "stable_from": 53}
    for threshold in (55, 55, 101):
        engineer.post(
            north.camera.burner.get_absolute_url(), fields | {"stability_threshold": threshold}
        )

    assert "Below 55 of 100" in engineer.get(north.camera.get_absolute_url()).text
    assert AuditEntry.objects.filter(text__contains="low-stability alarm of F3").count() == 1
