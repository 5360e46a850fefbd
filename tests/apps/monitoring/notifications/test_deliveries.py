import json
import socketserver
import threading
from datetime import timedelta

import pytest
from django.utils import timezone

from apps.accounts.models import Role
from apps.monitoring.alarms import operator_actions
from apps.monitoring.models import Alarm, Delivery, Destination
from apps.monitoring.notifications import dispatch_and_retry
from tests.apps.monitoring.sending import deliver_now
from tests.apps.scripted_cameras import ScriptedCamera
from tests.installation import eventually
from tests.peers import free_port, http_server, running, webhook


def failures():
    return list(Alarm.objects.filter(camera=None, cleared_at=None).values_list("cause", flat=True))


def test_a_critical_alarm_overtakes_the_queue_but_not_its_own_earlier_messages(add):
    cameras = [ScriptedCamera(f"Camera {number}", f"F{number}") for number in range(8)]
    with webhook(takes_s=0.3) as (address, calls):
        add(address)
        for camera in cameras:
            camera.shows("s" * 60)
        dispatch_and_retry.dispatch()
        eventually(calls.qsize)
        cameras[-1].shows("uu" + "s" * 10 + "uu")
        eventually(lambda: not Delivery.objects.filter(sent_at=None).exists())

    sent = [(call.json["priority"], call.json["event"]) for call in calls.queue]
    first = sent.index(("critical", "raised"))
    assert first < 4
    assert [event for _, event in sent[first : first + 3]] == ["raised", "cleared", "raised"]
    assert sent[first + 3 :] == [("medium", "raised")] * (8 - first)


def test_each_recipient_of_an_email_has_its_own_outcome_and_delays_no_other(add, inbox, engineer):
    inbox.refusals = {
        "full@example.com": "452 Mailbox full",
        "gone@example.com": "550 No such user",
    }
    add("mailto:ok@example.com,full@example.com,gone@example.com")
    ScriptedCamera().shows("uu" + "." * 10)

    deliver_now()
    page = engineer.get(Alarm.objects.get(kind="unstable").get_absolute_url()).text
    inbox.refusals = {}
    deliver_now()

    assert [each.rcpt_tos[0].partition("@")[0] for each in inbox] == ["ok", "ok", "full", "full"]
    for outcome in (
        "ok@example.com: sent",
        "full@example.com: not sent yet",
        "gone@example.com: given up",
    ):
        assert outcome in page
    assert failures() == ['gone@example.com: The mail server answered 550, "No such user".']


@pytest.mark.parametrize("refusal", ["450 Domain not found", "550 No such user"])
def test_what_a_mistyped_recipient_missed_goes_to_the_corrected_one(add, inbox, engineer, refusal):
    inbox.refusals = {"typo@example.com": refusal}
    add("mailto:ok@example.com,typo@example.com")
    ScriptedCamera().shows("uu")
    deliver_now()

    fields = {
        "name": "Mail",
        "address": "mailto:ok@example.com,b@example.com",
        "lowest_priority": 4,
    }
    engineer.post(Destination.objects.get().get_edit_url(), fields)
    deliver_now()

    alarms = [each.rcpt_tos for each in inbox if b"Unstable flame" in each.content]
    assert (alarms, failures()) == ([["ok@example.com"], ["b@example.com"]], [])


def test_a_message_that_mosquittos_access_list_denies_is_not_counted_as_sent(add, tmp_path):
    port, outcomes = free_port(), []
    add(f"mqtt://127.0.0.1:{port}/plant/alarms")
    ScriptedCamera().shows("uu")
    # As root, Mosquitto would become a user who cannot read the list.
    settings = f"user root\nlistener {port} 127.0.0.1\nallow_anonymous true\nacl_file acl\n"
    (tmp_path / "mosquitto.conf").write_text(settings)
    for access in ("read", "readwrite"):
        (tmp_path / "acl").write_text(f"topic {access} plant/#\n")
        with running("mosquitto", "-c", "mosquitto.conf", port=port, cwd=tmp_path):
            outcomes.append((bool(deliver_now().sent_at), failures()))

    assert outcomes == [(False, ['The broker answered "Not authorized".']), (True, [])]


def test_a_broker_that_knows_only_mqtt_3_still_gets_its_messages(add):
    published = []

    class OldBroker(socketserver.BaseRequestHandler):
        def handle(self):
            is_new = b"MQTT\x05" in self.request.recv(999)
            self.request.sendall(bytes([0x20, 2, 0, is_new]))
            if not is_new:
                published.append(packet := self.request.recv(9999))
                self.request.sendall(b"\x40\x02" + packet.partition(b"alarms")[2][:2])
                self.request.recv(9)

    with socketserver.TCPServer(("127.0.0.1", 0), OldBroker) as broker:
        threading.Thread(target=broker.serve_forever, args=[0.02], daemon=True).start()
        add(f"mqtt://127.0.0.1:{broker.server_address[1]}/alarms")
        ScriptedCamera().shows("uu")
        sent = deliver_now()
        broker.shutdown()

    assert sent.sent_at
    assert b"Unstable flame: North" in published[0]


def test_a_failing_destination_is_an_alarm_until_a_delivery_succeeds(add, signed_in, engineer, api):
    reviewer, north = signed_in(Role.REVIEWER), ScriptedCamera()
    with webhook(500, 500, 500) as (failing, _), webhook() as (working, calls):
        add(failing)
        add(working, name="Spare")
        north.shows("uu")
        deliver_now()
        north.shows("." * 10)
        assert "Failing" in engineer.get("/live/alarms/settings/").text
        Delivery.objects.update(created_at=timezone.now() - timedelta(days=2))
        deliver_now()
        assert not Delivery.objects.exclude(due_at=None).exists()

        alarm = Alarm.objects.get(camera=None)
        assert api.post(f"/api/v1/alarms/{alarm.pk}/clear/").status_code == 400
        for page in ("/", "/live/", "/live/alarms/", alarm.get_absolute_url()):
            assert "The webhook answered with HTTP 500." in reviewer.get(page).text
        assert "Check its address" not in reviewer.get(alarm.get_absolute_url()).text

        engineer.post(f"/live/alarms/destinations/{alarm.destination_id}/test/")
        for _ in range(2):
            deliver_now()

    told = [call.json for call in calls.queue if call.json["kind"] == "not_delivered"]
    assert [(each["event"], each["destination"]) for each in told] == [
        ("raised", "Control room"),
        ("cleared", "Control room"),
    ]
    assert "Failing" not in engineer.get("/live/alarms/settings/").text


def test_two_destinations_that_fail_at_every_first_try_do_not_report_each_other_for_ever(add):
    with webhook(*[500, 204] * 50) as (one, _), webhook(*[500, 204] * 50) as (other, _):
        add(one)
        add(other, name="Spare")
        ScriptedCamera().shows("uu")
        for _ in range(8):
            deliver_now()

    assert not Delivery.objects.exclude(due_at=None).exists()
    assert Alarm.objects.filter(camera=None).count() <= 4


def test_an_active_alarm_that_was_given_up_is_sent_once_a_test_gets_through(add, inbox, engineer):
    inbox.refusals = {"new@example.com": "550 No such user"}
    add("mailto:new@example.com")
    ScriptedCamera().shows("uu")
    ScriptedCamera("South", "F4").shows("uu" + "." * 10)
    deliver_now()
    inbox.refusals = {}

    engineer.post(f"/live/alarms/destinations/{Destination.objects.get().pk}/test/")
    deliver_now()

    assert [b"Unstable flame: North" in each.content for each in inbox] == [False, True]


def test_a_message_that_was_given_up_is_not_sent_after_a_later_one_on_its_alarm(
    add, inbox, engineer
):
    def deliver(*, refused):
        inbox.refusals = {"new@example.com": "550 No such user"} if refused else {}
        deliver_now()

    add("mailto:new@example.com")
    ScriptedCamera().shows("uu")
    deliver(refused=True)
    operator_actions.acknowledge(Alarm.objects.get(kind="unstable"), user=None)
    deliver(refused=False)
    for refused in (True, False):
        engineer.post(f"/live/alarms/destinations/{Destination.objects.get().pk}/test/")
        deliver(refused=refused)

    sent = Delivery.objects.exclude(sent_at=None).order_by("sent_at")
    assert [each.message["event"] for each in sent] == ["acknowledged", "test"]


def test_the_others_hear_that_a_deleted_destinations_alarm_has_ended(add, engineer):
    with webhook() as (working, calls):
        add(f"http://127.0.0.1:{free_port()}/")
        add(working, name="Spare")
        ScriptedCamera().shows("uu")
        deliver_now()
        engineer.post(f"/live/alarms/destinations/{Destination.objects.first().pk}/delete/")
        deliver_now()

    assert [call.json["event"] for call in calls.queue if call.json["destination"]] == [
        "raised",
        "cleared",
    ]


def test_one_message_that_is_always_refused_keeps_one_alarm_active(add, engineer):
    def refuse_north(request):
        bodies.append(body := request.rfile.read(int(request.headers["Content-Length"])))
        request.send_response(400 if b"North" in body else 204)
        request.end_headers()

    bodies, south = [], ScriptedCamera("South", "F4")
    with http_server(refuse_north) as address:
        add(address)
        engineer.post(f"/live/alarms/destinations/{Destination.objects.get().pk}/test/")
        deliver_now()
        ScriptedCamera().shows("uu")
        for _ in range(3):
            south.shows("uu" + "." * 10)
            deliver_now()

    assert Alarm.objects.get(camera=None).cleared_at is None
    assert json.loads(bodies[0]).keys() == json.loads(bodies[-1]).keys()
