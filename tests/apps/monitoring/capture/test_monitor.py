"""A real monitor on mock cameras, in real time. Its models are stand-ins."""

import threading
import time
from contextlib import contextmanager
from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone
from PIL import Image

from apps.core.models import AuditEntry
from apps.fire.review import queue
from apps.monitoring.capture import camera_worker, connections, readings, stream_classifiers
from apps.monitoring.capture.monitor import Monitor
from apps.monitoring.history import blocks
from apps.monitoring.models import Alarm, Camera, Delay, Reading
from apps.monitoring.services import save_camera
from apps.monitoring.zones import set_watched_area
from ml.box import Box
from ml.burner.states.reasons import Reason
from ml.fire.inference.decisions import Reason as ReviewReason
from ml.fire.inference.zones import WatchedArea
from ml.readers import pacing
from ml.readers.frames import one_a_second
from tests.apps.scripted_cameras import ScriptedCamera, live_values
from tests.certificates import certificate
from tests.detections import decided, plume
from tests.installation import eventually
from tests.mock_cameras import PASSWORD, MockCamera, fingerprint
from tests.peers import http_server, in_a_thread
from tests.samples import encoded, scene

pytestmark = pytest.mark.slow


class Model:
    preprocessing = decision = None

    def __init__(self, work=lambda: None):
        self._work = work

    def samples(self, frames):
        return (
            stream_classifiers.Sample(f.second, f.preview(), f.rgb()) for f in one_a_second(frames)
        )

    def classify(self, samples):
        self._work()
        return live_values([0 if each else 3 for each in samples])


@pytest.fixture
def monitoring(monkeypatch):
    """Runs a monitor. `loaders` maps a version's id to a function that makes its model."""
    monkeypatch.setattr(camera_worker, "LONGEST_RECONNECT_S", 0.2)
    monkeypatch.setattr(camera_worker.CameraWorker, "_after_clip_ends", lambda *_: None)
    Delay.objects.create(kind="camera_lost", on_s=2, off_s=2)

    @contextmanager
    def running(loaders=None):
        monkeypatch.setattr(
            stream_classifiers, "classifier_for", lambda each: (loaders or {}).get(each.pk, Model)()
        )
        with in_a_thread(Monitor().run):
            yield
        time.sleep(0.6)  # for its threads to let go of the database

    return running


def camera_at(address, name="Yard"):
    camera = ScriptedCamera(name, None, ago_s=0).camera
    camera.address = address
    return save_camera(camera, user=None)


def health(api, name="Yard"):
    return api.get(f"/api/v1/tags/current/?tag=camera.{name}.health").json()["results"][0]["name"]


def test_any_lasting_no_signal_raises_an_alarm_that_names_its_cause(monitoring, api):
    recovered = threading.Event()

    def fail():
        if not recovered.is_set():
            raise MemoryError

    def load_slowly():
        recovered.wait()
        return Model()

    loaders = {
        "A": lambda: Model(lambda: recovered.wait(7)),
        "B": lambda: Model(fail),
        "C": lambda: fail() or Model(),
        "D": load_slowly,
    }
    with MockCamera().serving("http") as address:
        by_version = {camera_at(address, name).pinned_id: load for name, load in loaders.items()}
        Camera.objects.filter(name="D").update(enabled=False)
        with monitoring(by_version):
            try:
                eventually(lambda: Alarm.objects.count() == 3, 30)
                Camera.objects.update(enabled=True)
                eventually(lambda: Alarm.objects.count() == 4, 30)
                eventually(lambda: Reading.objects.get(camera__name="A").monitored_s, 30)
                time.sleep(1.5)  # for the next overdue second
                readings.record_for_stopped_monitors()
                active = dict(
                    Alarm.objects.filter(cleared_at=None).values_list("camera__name", "cause")
                )
                tags = [health(api, name) for name in loaders]
            finally:
                recovered.set()
            eventually(lambda: not Alarm.objects.filter(cleared_at=None).exists(), 30)

    assert Alarm.objects.count() == 4
    assert active == {
        "A": "The model is too slow: a decision takes 7 s or more.",
        "B": "The model failed (MemoryError).",
        "C": "Its model could not be loaded (MemoryError).",
        "D": "The monitor is still loading its model.",
    }
    assert tags == ["too_slow", "model_failed", "model_failed", "too_slow"]


@pytest.mark.parametrize("protocol", ["rtsp", "http"])
def test_a_refused_login_is_tried_three_times_and_then_waits_for_a_test(
    monitoring, monkeypatch, protocol, api, engineer, work
):
    monkeypatch.setattr(
        connections, "LOGIN_BACKOFF", (timedelta(), timedelta(), connections.LOGIN_BACKOFF[-1])
    )
    mock = MockCamera(offers=["MD5"])
    mock.password = "another"
    with mock.serving(protocol) as address:
        camera = camera_at(address)
        with monitoring():
            eventually(lambda: health(api) == "login_refused" and Alarm.objects.exists(), 30)
        Camera.objects.update(owner="", owned_until=timezone.now())
        with monitoring():  # as after a restart
            eventually(lambda: Camera.objects.get().owner)
            time.sleep(2)
            assert len(mock.logins) == 3
            assert "refused the" in Alarm.objects.get().cause

            mock.password = PASSWORD
            engineer.post(f"{camera.get_absolute_url()}test/")
            work()
            eventually(lambda: health(api) == "ok", 30)

    assert "refused the" in Alarm.objects.get().cause


def test_the_hash_that_worked_is_remembered_so_that_no_more_logins_fail(engineer, work):
    mock = MockCamera(offers=["SHA-256", "MD5"], accepts=["MD5"])
    with mock.serving("http") as address:
        page = camera_at(address).get_absolute_url()
        for outcome in ("failed", "succeeded", "succeeded"):
            engineer.post(f"{page}test/")
            work(expect=outcome)

    assert mock.logins == [("SHA-256", False), ("MD5", True), ("MD5", True)]


def test_frames_that_the_monitor_drops_are_not_blamed_on_the_camera(monitoring, monkeypatch):
    class Slow(Model):
        def samples(self, frames):
            return super().samples(time.sleep(0.3) or frame for frame in frames)

    monkeypatch.setattr(pacing, "CATCH_UP_S", 0.1)
    with MockCamera(key_frame_s=4).serving("rtsp") as address:
        camera = camera_at(address)
        with monitoring({camera.pinned_id: Slow}):
            began_s = int(time.time()) + 2
            eventually(lambda: Reading.objects.get().monitored_s > began_s + 6, 40)

    reasons = blocks.read([camera.series], began_s, began_s + 6)[camera.series]["reason"]
    assert set(reasons.tolist()) == {Reason.NONE, Reason.TOO_SLOW}


def test_a_connection_check_says_when_a_camera_is_too_slow(engineer, work):
    def slowly(request):
        time.sleep(1.4)
        request.send_response(200)
        request.end_headers()
        request.wfile.write(encoded(scene(1, fire=False)))

    with http_server(slowly) as address:
        engineer.post(f"{camera_at(address).get_absolute_url()}test/")
        work()

    assert "less than once a second" in Camera.objects.get().tested


def test_an_edit_ends_the_wait_after_refused_logins(engineer):
    camera = ScriptedCamera().camera
    Camera.objects.update(refusals=3, next_login_at="2999-01-01T00:00Z")

    engineer.post(camera.get_edit_url(), {"name": "North", "keep_days": 1})

    assert Camera.objects.values_list("refusals", "next_login_at").get() == (0, None)


def test_a_self_signed_camera_is_watched_once_its_certificate_is_trusted(
    monitoring, api, engineer, work, tmp_path
):
    mock = MockCamera(offers=["Basic"], tls=certificate(tmp_path, "own", "DNS:camera"))
    with mock.serving("rtsp") as address, monitoring():
        page = camera_at(address).get_absolute_url()
        eventually(lambda: health(api) == "untrusted_certificate", 30)
        engineer.post(f"{page}test/")
        work()
        shown = fingerprint(mock.tls[0])
        assert shown in engineer.get(page).text
        engineer.post(f"{page}trust/", {"fingerprint": "AA:BB"})
        assert (mock.logins, Camera.objects.get().fingerprint) == ([], "")

        engineer.post(f"{page}trust/", {"fingerprint": shown})
        eventually(lambda: health(api) == "ok", 30)

    assert AuditEntry.objects.filter(text__contains=shown).exists()
    for host, kept in ((address.partition("@")[2], shown), ("127.0.0.1:9/", "")):
        camera = Camera.objects.get()
        camera.address = f"rtsps://new:word@{host}"
        save_camera(camera, user=None)
        assert Camera.objects.get().fingerprint == kept


def test_an_existing_camera_is_pinned_to_the_first_certificate_that_it_shows(
    monitoring, api, tmp_path
):
    mock = MockCamera(offers=["Basic"], tls=certificate(tmp_path, "first", "DNS:camera"))
    with mock.serving("http") as address:
        camera_at(address)
        Camera.objects.update(pins_first_certificate=True)
        with monitoring():
            eventually(lambda: health(api) == "ok", 30)
            assert Camera.objects.get().fingerprint == fingerprint(mock.tls[0])

            mock.tls, mock.logins = certificate(tmp_path, "second", "DNS:camera"), []
            mock.hang_up.set()
            eventually(lambda: health(api) == "untrusted_certificate", 30)

    assert mock.logins == []
    assert "not the one that was trusted" in Reading.objects.get().problem


def test_a_running_monitor_follows_new_zones_and_keeps_whole_frames(monitoring, monkeypatch):
    shown = []

    def classify_frame(model, image, recent):
        shown.append(image)
        is_cropped = image.size != shown[0].size
        return decided(plume(7, 7, 7)) if is_cropped else decided(reason=ReviewReason.AERIAL)

    monkeypatch.setattr(stream_classifiers, "classify_frame", classify_frame)
    with MockCamera().serving("http") as address:
        camera = camera_at(address)
        Camera.objects.update(finds_freezes=False)
        with monitoring({camera.pinned_id: lambda: stream_classifiers.FireStreamClassifier(None)}):
            eventually(lambda: queue.waiting(camera.dataset) == 1, 30)
            area = WatchedArea((Box(0.5, 0, 1, 1),), (Box(0, 0, 1, 0.25),))
            set_watched_area(camera, area, user=None)
            alarm = eventually(lambda: Alarm.objects.exclude(picture=None).first(), 30)

    width, height = shown[0].size
    assert (alarm.kind, alarm.box["left"], shown[-1].size) == ("smoke", 0.75, (width // 2, height))
    assert np.all(np.asarray(shown[-1])[: height // 4] == 128)
    assert Image.open(alarm.picture.stored.path).size == (width, height)
