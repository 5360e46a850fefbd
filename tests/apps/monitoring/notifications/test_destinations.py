import base64
import hashlib
import hmac
import json
import subprocess
from email import message_from_bytes

import pytest
from cryptography.fernet import Fernet

from apps.accounts.models import Role
from apps.core.models import AuditEntry
from apps.monitoring.models import Camera, Delivery, Destination
from apps.monitoring.notifications import dispatch_and_retry
from ml.errors import InputError
from tests.apps.monitoring.sending import deliver_now
from tests.apps.scripted_cameras import ScriptedCamera
from tests.peers import free_port, program, running, webhook

SECRET = "Kiln-77"


def test_a_webhook_is_signed_and_retried_under_one_id_and_follows_no_redirect(add):
    with webhook(500, 307) as (address, calls):
        secret = add(f"{address}/hook").context["secret"]
        ScriptedCamera().shows("uu")
        errors = [deliver_now().error for _ in range(4)]

    assert errors == [
        "The webhook answered with HTTP 500.",
        "The webhook answered with HTTP 307.",
        "",
        "",
    ]
    calls = list(calls.queue)
    assert len(calls) == 3
    assert len({call.headers["webhook-id"] for call in calls} | {calls[0].json["id"]}) == 1
    headers, key = calls[-1].headers, base64.b64decode(secret.removeprefix("whsec_"))
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + calls[-1].body
    expected = base64.b64encode(hmac.new(key, signed, hashlib.sha256).digest()).decode()
    assert headers["webhook-signature"] == f"v1,{expected}"


def test_a_message_that_failed_is_not_overtaken_by_the_next_on_its_subject(add):
    with webhook(204, 500) as (address, calls):
        add(address)
        camera = ScriptedCamera()
        for seconds in ("uu", "." * 10, "uu"):
            camera.shows(seconds)
            dispatch_and_retry.deliver_due(Destination.objects.get().pk)

    assert [call.json["event"] for call in calls.queue] == [
        "raised",
        "cleared",
        "cleared",
        "raised",
    ]


def test_an_alarm_waits_for_mosquitto_and_then_reaches_its_subscriber(add, tmp_path):
    port = free_port()
    (settings := tmp_path / "mosquitto.conf").write_text(
        f"listener {port} 127.0.0.1\nallow_anonymous true\n"
    )
    add(f"mqtt://127.0.0.1:{port}/plant/alarms")
    ScriptedCamera().shows("uu")
    assert deliver_now().error == "Connection refused."

    listen = [program("mosquitto_sub"), "-h", "127.0.0.1", "-p", str(port), "-t", "plant/alarms"]
    listen += ["-q", "1", "-c", "-i", "tests"]  # a lasting session, which keeps what it misses
    with running("mosquitto", "-c", settings, port=port):
        subprocess.run([*listen, "-E"], check=True)
        assert deliver_now().sent_at
        message = json.loads(subprocess.check_output([*listen, "-C", "1", "-W", "5"]))

    assert (message["kind"], message["priority"], message["burner"]) == (
        "unstable",
        "critical",
        "F3",
    )


def test_an_alarm_is_mailed_and_a_cameras_name_cannot_add_a_header(add, inbox):
    add("mailto:a@example.com,b@example.com")
    ScriptedCamera("North\nBcc: c@example.com").shows("uu")

    deliver_now()

    assert [each.rcpt_tos for each in inbox] == [["a@example.com"], ["b@example.com"]]
    assert "Unstable flame: North Bcc" in message_from_bytes(inbox[0].content)["Subject"]


def test_low_priorities_and_replays_go_only_where_they_are_wanted(add):
    add("http://127.0.0.1:9/", lowest_priority=2)
    north, replay = ScriptedCamera(), ScriptedCamera("Replay", "F4")
    Camera.objects.filter(pk=replay.camera.pk).update(
        replay=replay.version.burner_runs.get().recordings.get()
    )

    north.shows("s" * 60 + "uu")
    replay.shows("uu")

    assert [d.message["text"] for d in Delivery.objects.all()] == ["Raised. Unstable flame: North."]


@pytest.mark.parametrize(
    "address",
    [
        "file:///tmp/a.mp4",
        "concat:a|b",
        "ftp://host/",
        "rtsp://",
        f"rtsp://admin:{SECRET}/1@host/",
        f"rtsp://admin:P@{SECRET}#1@host/",
    ],
)
def test_only_whole_addresses_of_the_listed_schemes_are_taken(engineer, add, address):
    model = f"version-{ScriptedCamera().version.pk}"
    fields = {"name": "New", "new_address": address, "model": model, "keep_days": 1}

    forms = [engineer.post("/live/cameras/new/", fields), add(address)]

    assert "new_address" in forms[0].context["form"].errors
    assert "address" in forms[1].context["form"].errors
    assert SECRET not in forms[0].text + forms[1].text


def test_a_password_shows_in_no_page_answer_or_record(add, signed_in, api, work, caplog):
    camera, client = ScriptedCamera().camera, signed_in(Role.ADMINISTRATOR)
    address = f"http://admin:{SECRET}@127.0.0.1:{free_port()}/{SECRET}?key={SECRET}"
    fields = {"name": "North", "keep_days": 1}
    for change in ({"new_address": address}, {"keep_days": 2}):
        assert client.post(f"{camera.get_absolute_url()}edit/", fields | change).status_code == 302
    add(address)
    client.post(f"/live/alarms/destinations/{Destination.objects.get().pk}/test/")
    client.post(f"{camera.get_absolute_url()}test/")

    told = [
        work(expect="failed").error,
        deliver_now().error,
        caplog.text,
        *map(str, AuditEntry.objects.all()),
    ]
    pages = (
        "/",
        "/live/",
        "/live/alarms/settings/",
        camera.get_absolute_url(),
        f"{camera.get_absolute_url()}edit/",
    )
    told += [client.get(url).text for url in (*pages, "/api/v1/cameras/", "/api/v1/jobs/")]

    assert Camera.objects.get().address == address
    assert told[0] == "The camera could not be read: Connection refused."
    assert SECRET not in "".join(told)


def test_addresses_under_a_lost_key_are_listed_and_work_again_once_entered(add, engineer, settings):
    settings.ENCRYPTION_KEY = Fernet.generate_key().decode()
    with webhook() as (address, calls):
        first_secret, camera = add(address).context["secret"], ScriptedCamera()
        settings.ENCRYPTION_KEY = Fernet.generate_key().decode()
        camera.shows("uu")
        assert "encrypted under a key" in deliver_now().error
        assert engineer.get("/").text.count("Enter it again") == 2

        fields = {"name": "Control room", "address": address, "lowest_priority": 4}
        page = engineer.post(Destination.objects.get().get_edit_url(), fields)
        fields = {"name": "North", "new_address": "rtsp://127.0.0.1:9/a", "keep_days": 1}
        engineer.post(camera.camera.get_edit_url(), fields)
        assert deliver_now().sent_at

    assert calls.get().json["event"] == "raised"
    assert page.context["secret"] not in ("", first_secret)
    assert "Enter it again" not in engineer.get("/").text


def test_machines_that_share_no_folder_are_not_each_given_a_key_of_their_own(settings, tmp_path):
    settings.REMOTE_FILES, settings.DATA_DIR = True, tmp_path

    with pytest.raises(InputError, match="Set FLAMEWEB_ENCRYPTION_KEY on each"):
        Destination(address="mqtt://plant:word@127.0.0.1/")
