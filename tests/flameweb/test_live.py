"""A running server, with real cameras, a real OPC UA client and real time."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from datetime import datetime
from itertools import cycle, islice
from pathlib import Path

import httpx2
import numpy as np
import pytest
from PIL import Image

from ml.readers.video import Video
from tests.installation import Installation, eventually, read_csv
from tests.peers import free_port, mjpeg_camera, program, rtsp_camera, webhook
from tests.samples import encoded, scene

pytestmark = pytest.mark.slow


SET_UP = """
from apps.datasets.models import Recording
from apps.monitoring.models import *
from apps.monitoring.services import save_camera
from apps.plant.models import Burner
from apps.registry.promotion import promote
from apps.registry.services import find_version
F3 = Burner.objects.get()
"""


@pytest.fixture
def plant(trained_folder, tmp_path):
    shutil.copytree(trained_folder, tmp_path / "data")
    return Installation(tmp_path / "data")


def current(server, tag):
    return server.api(f"tags/current/?tag={tag}")["results"][0]


def reads(server, tag, name, within_s=60):
    began = time.monotonic()
    eventually(lambda: current(server, tag)["name"] == name)
    assert time.monotonic() - began < within_s, f"{tag} was slow to read {name}"


def test_an_rtsp_camera_through_its_death_a_promotion_and_the_death_of_its_monitor(
    plant, campaign_files, tmp_path
):
    port, opcua, tag = free_port(), f"opc.tcp://127.0.0.1:{free_port()}", "burner.F3.state"
    flame = cycle([frame.rgb() for frame in islice(Video(campaign_files[0]).frames(), 160)])
    plant.environment["FLAMEWEB_OPCUA_URL"] = opcua
    plant.python(f"""{SET_UP}
first = find_version("burner", "F3")
alias = promote(first, name="F3", replaces=None, user=None)
save_camera(Camera(name="North", burner=F3, alias=alias, address="rtsp://admin:kiln77@127.0.0.1:{port}/flame"), user=None)
first.pk, first.number = None, 2
first.save()
""")  # noqa: E501
    script = [program("node"), Path(__file__).with_name("opcua_client.js"), opcua]

    with plant.serving() as server:
        with rtsp_camera(tmp_path, port, flame, password="kiln77"):
            reads(server, tag, "stable")
            client = subprocess.Popen(
                [*script, server.token, tag, tmp_path], stdout=subprocess.PIPE, text=True
            )
            assert "saw a good value\n" in iter(client.stdout.readline, "")
        reads(server, tag, "no_signal", within_s=10)
        assert current(server, tag)["quality"] == "bad"
        seen = json.loads(client.communicate(timeout=60)[0].splitlines()[-1])

        with rtsp_camera(tmp_path, port, flame, password="kiln77"):
            reads(server, tag, "stable")
            monitor = server.process_of("flameweb monitor")
            plant.python(
                f'{SET_UP}promote(find_version("burner", "F3"), name="F3", replaces=1, user=None)'
            )
            eventually(lambda: current(server, tag)["model"] == "F3:2")
            assert server.process_of("flameweb monitor") == monitor

            os.kill(monitor, signal.SIGSTOP)
            reads(server, tag, "no_signal", within_s=10)
            lost = eventually(lambda: server.api("alarms/?kind=camera_lost&active=true")["results"])
            os.kill(monitor, signal.SIGKILL)
            reads(server, tag, "stable")
            eventually(lambda: server.api(f"alarms/{lost[0]['id']}/")["cleared_at"])

    assert seen["admitted"] == [False] * 3
    assert seen["written"].startswith("Bad")
    assert seen["names"] == ["stable", "semi_stable", "unstable", "no_signal"]
    for values in (seen["changes"], seen["history"]):
        assert [0, "Good"] in [each[:2] for each in values]
        assert values[-1][:2] == [None, "BadNoCommunication"]


def test_a_replay_gives_the_batch_states_and_a_blow_off_and_a_trip_their_alarms(
    plant, campaign, tmp_path
):
    day = replace(campaign, feed=((0, 63), (13, 63), (14, 0), (24, 0)), blow_offs=((5, 9),), seed=5)
    video, _ = day.render(tmp_path)
    plant.run("burner", "classify", video, "--model=F3", "--output=batch.csv")

    with webhook() as (address, calls), plant.serving() as server:

        def push(rate):
            now = datetime.now().astimezone().isoformat()
            server.api("coal-rates/", {"values": [{"burner": "F3", "time": now, "value": rate}]})

        push(63)
        plant.python(f"""{SET_UP}
Destination.objects.create(name="Hook", address="{address}", replays=True)
Delay.objects.create(kind="unstable", on_s=2, off_s=3)
replay = Recording.objects.latest("pk")
save_camera(Camera(name="Replay", burner=F3, pinned_id=1, replay=replay), user=None)
""")
        unstable = filter(
            lambda call: call.json["kind"] == "unstable", iter(lambda: calls.get(timeout=90), 0)
        )
        blow_off, recovery = next(unstable), next(unstable)
        push(0)
        trip = next(unstable)
        eventually(lambda: not server.api("cameras/1/")["enabled"])
        live = server.api("tags/interpolated/?tag=camera.Replay.state&interval=1s&start=*-2m")[
            "results"
        ]
        clip = eventually(lambda: server.api(f"alarms/{trip.json['alarm']}/")["clip"])

    replayed = [
        row["name"] for row in live if row["origin"] == "replay" and row["quality"] != "bad"
    ]
    assert replayed == [row["state"] for row in read_csv(tmp_path / "batch.csv")]
    assert [(call.json["event"], call.json["priority"]) for call in (blow_off, recovery, trip)] == [
        ("raised", "critical"),
        ("cleared", "critical"),
        ("raised", "high"),
    ]
    for call in (blow_off, trip):
        assert call.at - datetime.fromisoformat(call.json["raised_at"]).timestamp() < 2
    assert clip


def test_an_mjpeg_fire_camera_that_is_still_then_frozen_then_stalled_then_burning(plant):
    rng, showing = np.random.default_rng(0), {"fire": False, "noise": 3}

    def jpeg():
        view = np.asarray(scene(40, fire=showing["fire"])) + rng.normal(
            0, showing["noise"], (120, 160, 1)
        )
        return (
            None
            if "stalled" in showing
            else encoded(Image.fromarray(view.clip(0, 255).astype(np.uint8)))
        )

    with mjpeg_camera(jpeg) as address:
        plant.python(f"""{SET_UP}
Delay.objects.create(kind="camera_lost", on_s=600, off_s=1)
save_camera(Camera(name="Yard", pinned=find_version("fire", "Sure"), address="{address}"), user=None)
""")  # noqa: E501
        with plant.serving() as server:
            reads(server, "camera.Yard.state", "non_fire")
            time.sleep(7)
            assert current(server, "camera.Yard.health")["name"] == "ok"
            showing["noise"] = 0
            reads(server, "camera.Yard.health", "frozen", within_s=10)
            showing["stalled"] = True
            reads(server, "camera.Yard.health", "no_picture", within_s=10)
            showing = {"fire": True, "noise": 3}
            eventually(
                lambda: [
                    a
                    for a in server.api("alarms/?kind=fire")["results"]
                    if a["picture"] and a["clip"]
                ]
            )


def test_one_image_is_decided_in_its_request_or_refused_in_time(plant):
    plant.environment["FLAMEWEB_DECISION_DEADLINE_S"] = "3"
    with plant.serving() as server:

        def decide(image):
            headers = {"Authorization": f"Bearer {server.token}"}
            url = f"{server.address}/api/v1/fire/decide/"
            return httpx2.post(
                url, data={"model": "Sure"}, files={"image": image}, headers=headers, timeout=30
            )

        fire = encoded(scene(50, fire=True))
        eventually(lambda: decide(fire).is_success)
        assert decide(fire).json().items() >= {"label": "fire", "model": "Sure:1"}.items()
        assert "not an image" in decide(b"text").json()["detail"]
        os.kill(server.process_of("worker infer"), signal.SIGSTOP)
        late = decide(fire)

    assert (late.status_code, late.headers["Retry-After"]) == (503, "5")
    assert late.elapsed.total_seconds() < 5


def test_schemathesis_finds_no_server_error_and_no_answer_unlike_the_schema(plant, tmp_path):
    plant.python(f"""{SET_UP}
camera = Camera(name="North", burner=F3, pinned_id=1, replay_id=1, enabled=False)
Alarm.objects.create(camera=save_camera(camera, user=None), kind="unstable", priority=1, replay=True, raised_at=utc_datetime(0))
""")  # noqa: E501
    conforming = (
        f"{part}_conformance" for part in ("status_code", "content_type", "response_schema")
    )
    checks = ",".join(["not_a_server_error", *conforming])
    with plant.serving() as server:
        for words in ("worker gpu", "worker cpu"):  # what it asks for need not be done
            os.kill(eventually(lambda words=words: server.process_of(words)), signal.SIGSTOP)
        command = [
            Path(sys.executable).with_name("schemathesis"),
            "run",
            f"{server.address}/api/v1/schema/",
        ]
        command += [
            "--header",
            f"Authorization: Bearer {server.token}",
            "--checks",
            checks,
            "--seed=0",
        ]
        command += [
            "--phases=fuzzing",
            "--max-examples",
            os.environ.get("FLAMEWEB_TEST_EXAMPLES", "10"),
        ]
        result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)

    assert result.returncode == 0, result.stdout[-9000:]
