"""Time and memory at ten times the usual size: the tables in docs/measurements/scale.md."""

import base64
import hashlib
import http.client
import os
import signal
import subprocess
import time
import zipfile
from datetime import datetime, timedelta

import numpy as np
import pytest
from PIL import Image

from ml.readers.clips import write_repeated
from tests.installation import Installation, eventually, peak
from tests.samples import encoded, grey_frames, write_video

pytestmark = pytest.mark.acceptance

MB, GB = 10**6, 10**9


def measure(installation, *arguments, until=None):
    """Processor seconds and peak memory, to a command's end or to a line of its progress."""
    log, memory = installation.folder / "progress.txt", 0
    with log.open("w") as progress:
        process = installation.start(*arguments, stdout=subprocess.DEVNULL, stderr=progress)
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        memory = max(memory, peak(process.pid))
        if until and until in log.read_text():
            process.send_signal(signal.SIGINT)
            until = None
        time.sleep(0.05)
    _, status, usage = ended
    process.returncode = os.waitstatus_to_exitcode(status)
    assert until is None, log.read_text()
    assert process.returncode in (0, 130), log.read_text()
    return usage.ru_utime + usage.ru_stime, memory


@pytest.fixture
def at_two_sizes(tmp_path, record):
    def compare(write, usual, *arguments, until=None):
        costs = []
        for size in (usual, 10 * usual):
            installation = Installation(tmp_path / f"data{size}")
            installation.run("token", "create", "so that the database is made beforehand")
            costs.append(
                measure(installation, *arguments, write(tmp_path / f"{size}", size), until=until)
            )
            record(f"{size:,}: {costs[-1][0]:.0f} s, {costs[-1][1] / MB:.0f} MB")
        (time_s, memory), (large_time_s, large_memory) = costs
        assert large_time_s < 12 * time_s
        assert large_memory < 10 * memory
        return large_memory

    return compare


def write_log(path, rows):
    clocks = [f"{timedelta(seconds=second)}" for second in range(86_400)]
    with (path := path.with_suffix(".csv")).open("w") as file:
        file.write("Time,Coal\n")
        for day, first in enumerate(range(0, rows, 86_400)):
            date = f"{datetime(2025, 1, 1) + timedelta(days=day):%d-%b-%y}"
            file.writelines(
                f"{date} {clock},{40 + n % 2000 / 100:.2f}\n"
                for n, clock in enumerate(clocks[: rows - first])
            )
    return path


def write_flame_layout(path, count):
    """254 pixels square, as cut from video: runs of 200 frames drift slowly across one scene."""
    rng = np.random.default_rng(0)
    with zipfile.ZipFile(path := path.with_suffix(".zip"), "w") as archive:
        for number in range(count):
            run, step = divmod(number, 200)
            if not step:
                scene = Image.fromarray(rng.integers(256, size=(8, 14, 3), dtype=np.uint8)).resize(
                    (454, 254)
                )
            folder = f"{'Test' if run % 5 == 4 else 'Training'}/{'Fire' if run % 3 else 'No_Fire'}"
            archive.writestr(
                f"{folder}/frame{number}.jpg", encoded(scene.crop((step, 0, step + 254, 254)))
            )
    return path


def write_hours(path, hours):
    """160 by 96 pixels at 10 frames a second: one minute's packets, over and over."""
    minute = write_video(path.with_suffix(".minute.mp4"), grey_frames(600, (160, 96)), bf="0")
    write_repeated(minute, path := path.with_suffix(".mp4"), every_s=60, until_s=3600 * hours)
    return path


def test_a_log_of_ten_million_rows(at_two_sizes):
    at_two_sizes(write_log, 1_000_000, "inspect")


def test_ten_hours_of_video(at_two_sizes):
    at_two_sizes(write_hours, 1, "inspect")


def test_classifying_takes_under_2_gb_however_long_the_video(
    installation, campaign_files, tmp_path, record
):
    video, log = campaign_files
    installation.run("burner", "train", video, "--log", log, "--name=F3", "--preset=quick")
    for hours in (1, 10):
        write_repeated(video, long := tmp_path / f"{hours}.mp4", every_s=130, until_s=3600 * hours)

        arguments = ("burner", "classify", long, "--model=F3", "--output", tmp_path / "out.csv")
        _, memory = measure(installation, *arguments)

        record(f"{hours} h: {memory / MB:.0f} MB")
        assert memory < 2 * GB


def test_training_on_the_papers_14400_frames_takes_under_4_gb(
    installation, campaign_files, tmp_path, record
):
    """The paper's batches of 32, for one epoch of its fifty."""
    write_repeated(campaign_files[0], long := tmp_path / "long.mp4", every_s=130, until_s=14_400)
    installation.run("token", "create", "so that the database is made beforehand")
    code = (
        "from dataclasses import replace\n"
        "from django.core.management import call_command\n"
        "from ml.burner.recipe import SCHEDULES as plans\n"
        "plans['paper'] = replace(plans['paper'], epochs=1, min_steps=0)\n"
        f"call_command('burner', 'train', {str(long)!r}, '--name=F3', '--preset=paper')"
    )

    _, memory = measure(installation, "shell", "--no-imports", "-c", code)

    record(f"{memory / MB:.0f} MB")
    assert memory < 4 * GB


def test_help_answers_within_a_second(installation, record):
    began = time.monotonic()

    installation.run("--help")

    record(f"{(took_s := time.monotonic() - began):.2f} s")
    assert took_s < 1


def test_fifty_thousand_images_import_and_start_training_within_4_gb(at_two_sizes):
    memory = at_two_sizes(
        write_flame_layout,
        5000,
        "fire",
        "train",
        "--name",
        "flame",
        "--method=guarded",
        until="Fine-tuning ResNet34, ",
    )

    assert memory < 4 * GB


def test_a_video_of_ten_gigabytes_is_uploaded_in_flat_memory(installation, tmp_path, record):
    piece = np.random.default_rng(0).bytes(8 * 2**20)
    count = 10 * GB // len(piece) + 1
    padding = (1).to_bytes(4) + b"free" + (16 + count * len(piece)).to_bytes(8)
    pieces = [
        write_video(tmp_path / "v.mp4", grey_frames(20)).read_bytes() + padding,
        *[piece] * count,
    ]
    token = installation.run("token", "create", "uploader", "--role", "engineer").strip()
    with installation.serving() as server:
        connection = http.client.HTTPConnection(server.address.removeprefix("http://"))

        def send(method, url, body, **headers):
            common = {"Authorization": f"Bearer {token}", "Tus-Resumable": "1.0.0"}
            connection.request(
                method, url, body, common | {k.replace("_", "-"): v for k, v in headers.items()}
            )
            with connection.getresponse() as response:
                assert response.status < 300, response.read()
                return response.headers

        dataset = f"datasets/{server.api('datasets/', {'kind': 'campaign', 'burner': 'F3'})['id']}/"
        name = base64.b64encode(b"v.mp4").decode()
        url = send(
            "POST",
            f"/api/v1/{dataset}uploads/",
            b"",
            Upload_Length=sum(map(len, pieces)),
            Upload_Metadata=f"filename {name}",
        )["Location"]
        began, offset, digest, peaks = time.monotonic(), 0, hashlib.sha256(), []
        for body in pieces:
            offset = send(
                "PATCH",
                url,
                body,
                Upload_Offset=offset,
                Content_Type="application/offset+octet-stream",
            )["Upload-Offset"]
            digest.update(body)
            peaks.append(peak(server.process.pid))
        job = server.api(f"{dataset}import/", {})
        eventually(lambda: server.api(f"jobs/{job['id']}/")["finished_at"], timeout_s=600)

        record(
            f"{time.monotonic() - began:.0f} s;",
            f"{peaks[count // 10] / MB:.0f} MB after 1 GB, {peaks[-1] / MB:.0f} MB after 10",
        )
        assert server.api(dataset)["recordings"][0]["frames"] == 20
    stored = next((installation.folder / "files").glob("*/*"))
    stored.unlink()
    assert stored.name == digest.hexdigest()
    assert peaks[-1] < 1.2 * peaks[count // 10]
