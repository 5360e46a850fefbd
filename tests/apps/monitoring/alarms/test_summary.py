import re
from datetime import timedelta

import pytest
from django.utils import timezone

from apps.accounts.models import Role
from apps.core.models import AuditEntry
from apps.monitoring.alarms import out_of_service
from apps.monitoring.alarms.summary import Summary
from apps.monitoring.models import Alarm, AlarmEvent, CoalSample, Delivery, Destination
from apps.plant.models import Burner
from tests.apps.monitoring.sending import deliver_now
from tests.apps.scripted_cameras import ScriptedCamera
from tests.peers import free_port

ONCE = "uu" + "." * 10


def rows():
    return [(str(row.alarm), row.is_active, row.count) for row in Summary().rows]


def part(client, address, name):
    """The words in a part of a page."""
    found = re.search(rf'id="{name}".*?>(.*?)</(section|ul)>', client.get(address).text, re.S)
    return " ".join(re.sub("<.*?>", "", found[1]).split())


def test_active_alarms_come_first_and_repeats_share_one_row():
    ScriptedCamera("Yard", None).shows("s")
    north, south = ScriptedCamera(), ScriptedCamera("South", "F4")

    north.shows(ONCE * 60)
    south.shows(ONCE * 2 + "uu")

    assert rows() == [
        ("Unstable flame: South", True, 3),
        ("Possible fire: Yard", True, 1),
        ("Unstable flame: North", False, 60),
    ]


def test_every_list_shows_every_active_alarm(engineer):
    for number in range(7):
        ScriptedCamera(f"Cleared {number}", f"C{number}").shows(ONCE)
    for number in range(12):
        ScriptedCamera(f"Active {number}", f"A{number}").shows("uu")

    for address, name in (("/", "attention"), ("/live/", "standing"), ("/live/alarms/", "now")):
        assert len(re.findall(r"Unstable flame: Active \d+", part(engineer, address, name))) == 12
    assert "2 more alarms have cleared" in part(engineer, "/live/", "standing")


def test_a_cameras_page_keeps_an_old_active_alarm_in_its_table(engineer):
    (north := ScriptedCamera()).shows("s" * 60 + ("uu" + "s" * 10) * 12)

    assert "Semi-stable" in part(engineer, north.camera.get_absolute_url(), "alarms")


def test_repeats_are_acknowledged_together_but_not_one_that_came_since(api):
    Destination.objects.create(name="Control room", address="http://127.0.0.1:9/")
    (north := ScriptedCamera()).shows(ONCE * 30)
    ScriptedCamera("South", "F4").shows(ONCE)
    seen = north.camera.alarms.first()
    north.shows("uu")

    api.post(f"/api/v1/alarms/{seen.pk}/acknowledge/", {"repeats": True}, "application/json")

    assert rows() == [("Unstable flame: North", True, 1), ("Unstable flame: South", False, 1)]
    assert AlarmEvent.objects.filter(step="acknowledged").exclude(by=None).count() == 30
    (message,) = Delivery.objects.filter(event__step="acknowledged")
    assert message.message["text"].endswith("This includes 29 earlier alarms of this kind.")


@pytest.fixture
def take_out(api):
    def post(**given):
        address = f"/api/v1/burners/{Burner.objects.get(name='F3').pk}/take-out-of-service/"
        return api.post(address, {"reason": "Nozzle <b>", "minutes": 60} | given)

    return post


@pytest.mark.parametrize("fault", [{"reason": " "}, {"minutes": ""}, {"minutes": 91 * 1440}])
def test_out_of_service_needs_a_reason_and_an_end(take_out, fault):
    north = ScriptedCamera()

    assert take_out(**fault).status_code == 400
    assert north.shows("uu") == {"unstable"}


def test_out_of_service_ends_by_itself(take_out):
    north = ScriptedCamera()
    assert take_out().json()["out_of_service_reason"] == "Nozzle <b>"
    assert north.shows("uuu") == set()

    Burner.objects.update(out_of_service_until=timezone.now() - timedelta(seconds=1))
    assert north.shows("u") == {"unstable"}
    out_of_service.update_service_status()

    assert AuditEntry.objects.latest("pk").text == "Put F3 back in service, since its time was up."


def test_everything_that_is_suppressed_is_listed(take_out, api, engineer, signed_in):
    ScriptedCamera()
    stopped, yard = ScriptedCamera("South", "F4"), ScriptedCamera("Yard", None)
    now_s = timezone.now().timestamp()
    for ago_s in range(0, 361, 60):
        CoalSample.objects.create(burner=stopped.camera.burner, time_s=now_s - ago_s, rate=0)
    take_out()
    yard.shows("s")
    api.post(f"/api/v1/alarms/{Alarm.objects.get().pk}/shelve/", {"minutes": 15})
    engineer.post(f"{ScriptedCamera('Gate', None).camera.get_absolute_url()}switch/")

    said = part(signed_in(Role.VIEWER), "/live/alarms/", "suppressed")

    assert re.fullmatch(
        r"Suppressed F3 is out of service until .*\. Nozzle &lt;b&gt; Put in service "
        r"F4 is out of service\. No coal has flowed for 5 minutes\. "
        r"Possible fire: Yard is shelved until .*\. The alarm is active\. Unshelve "
        r"Gate is switched off in FlameWeb, so it raises no alarms\.",
        said,
    )


@pytest.mark.parametrize(("seconds", "steady"), [("." * 12, True), ("." * 9 + "u..", False)])
def test_a_steady_flame_on_a_burner_that_is_out_of_service_is_pointed_out(
    take_out, engineer, seconds, steady
):
    north = ScriptedCamera(ago_s=12)
    take_out()
    north.shows(seconds)

    pages = ("/", "/live/", "/live/alarms/", "/live/wall.json")
    assert [
        bool(re.search("steady flame|flame is steady", engineer.get(each).text)) for each in pages
    ] == [steady] * 4


@pytest.mark.parametrize("role", [Role.VIEWER, Role.REVIEWER])
def test_no_link_on_an_operators_pages_is_forbidden_to_them(signed_in, role):
    Destination.objects.create(name="Control room", address=f"http://127.0.0.1:{free_port()}/")
    (north := ScriptedCamera()).shows("uu")
    deliver_now()
    client = signed_in(role)
    pages = ["/", "/live/", "/live/alarms/", north.camera.get_absolute_url()]
    pages += [alarm.get_absolute_url() for alarm in Alarm.objects.all()]

    links = {
        link
        for each in pages
        for link in re.findall(r'href="(/live/[^"#]*)', client.get(each).text)
    }

    assert len(links) >= 5
    assert {client.get(link).status_code for link in links} == {200}
