import time
from datetime import timedelta

import pytest
from django.utils import timezone

from apps.monitoring.alarms import operator_actions, out_of_service
from apps.monitoring.history import flags
from apps.monitoring.models import Alarm, CoalSample, Destination, Flag, Shelf
from apps.monitoring.services import write_missing_tags
from apps.operations.models import Retention
from apps.operations.retention import delete_expired
from tests.apps.historian.reading import at
from tests.apps.monitoring.sending import deliver_now
from tests.apps.scripted_cameras import ScriptedCamera
from tests.peers import free_port

UNSTABLE = "burner.F3.alarm_unstable_"


def test_the_tags_follow_an_alarm_from_raised_to_cleared(read, api):
    def now():
        rows = read("current", "tag", "name", "quality", tag=f"{UNSTABLE}*")
        assert {quality for *_, quality in rows} == {"good"}
        return {tag.removeprefix(UNSTABLE) for tag, name, _ in rows if name == "yes"}

    north = ScriptedCamera()
    assert now() == {"acknowledged"}
    north.shows("uu")
    assert now() == {"active"}
    alarm = f"/api/v1/alarms/{Alarm.objects.get().pk}/"
    api.post(f"{alarm}acknowledge/")
    api.post(f"{alarm}shelve/", {"minutes": 5})
    assert now() == {"active", "acknowledged", "shelved"}
    api.post(f"{alarm}unshelve/")
    assert now() == {"active"}
    api.post(f"{alarm}shelve/", {"minutes": 5})
    north.shows("." * 10)
    Shelf.objects.update(until=timezone.now())
    operator_actions.end_expired_shelving()
    assert now() == set()


def test_an_alarm_tags_history_can_be_read_in_every_way(read):
    north = ScriptedCamera()
    first, tag = north.second, f"{UNSTABLE}active"
    Flag.objects.update(start_s=first)
    north.shows("...uu" + "." * 20)
    span = {"tag": tag, "start": at(first - 5), "end": at(first + 20)}

    assert read("recorded", "time", "value", "quality", limit=1, **span) == [
        (at(first - 5), 0, "bad"),
        (at(first), 0, "good"),
        (at(first + 5), 1, "good"),
        (at(first + 15), 0, "good"),
    ]
    assert read("interpolated", "value", interval="7s", **span) == [(0,), (0,), (1,), (0,)]
    assert read("summary", "name", "seconds", **span) == [("no", 10), ("yes", 10)]


@pytest.mark.parametrize("limit", [1, 7, 10_000])
def test_a_poller_gets_each_change_once_beside_the_states(read, limit):
    ScriptedCamera().shows(("uu" + "." * 10) * 3)

    rows = read("changes", "tag", "value", tag=f"{UNSTABLE}active,burner.F3.state", limit=limit)

    assert [value for tag, value in rows if "alarm" in tag] == [0, 1, 0, 1, 0, 1, 0]
    assert len(rows) == 7 + 36


def test_out_of_service_is_a_tag_whether_by_hand_or_for_lack_of_coal(read, api):
    burner = ScriptedCamera().camera.burner
    api.post(f"/api/v1/burners/{burner.pk}/take-out-of-service/", {"reason": "A", "minutes": 1})
    api.post(f"/api/v1/burners/{burner.pk}/put-in-service/")
    for ago_s in range(5, 366, 60):
        CoalSample.objects.create(burner=burner, time_s=time.time() - ago_s, rate=0)
    out_of_service.update_service_status()
    CoalSample.objects.create(burner=burner, time_s=time.time(), rate=60)
    out_of_service.update_service_status()

    for tag in ("burner.F3.out_of_service", "camera.North.out_of_service"):
        assert read("changes", "value", tag=tag) == [(0,), (1,), (0,), (1,), (0,)]


def test_a_failing_destination_has_tags_too(read):
    Destination.objects.create(name="Control room", address=f"http://127.0.0.1:{free_port()}/")
    write_missing_tags()
    ScriptedCamera().shows("uu")
    deliver_now()

    assert read("changes", "value", tag="destination.Control_room.*_active") == [(0,), (1,)]


def test_retention_keeps_a_value_for_as_long_as_it_is_in_force():
    for days, value in ((400, False), (300, True)):
        flags.write("a", {"b": value}, (timezone.now() - timedelta(days)).timestamp())
    Retention.objects.update_or_create(pk=Retention.current().pk or 1, defaults={"tags": 100})

    delete_expired()

    assert Flag.objects.get().value
