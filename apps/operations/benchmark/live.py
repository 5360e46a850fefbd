"""A real monitor, watching replays of the video in an installation of its own."""

import threading
import time

from django.conf import settings

from apps.core import data_folder
from apps.core.database_upgrade import upgrade
from apps.datasets.models import DatasetKind, Recording
from apps.datasets.services import create_dataset
from apps.datasets.storage.files import store_path
from apps.jobs.models import Job, Status
from apps.monitoring.capture.monitor import Monitor
from apps.monitoring.history import blocks
from apps.monitoring.history.values import NO_SIGNAL
from apps.monitoring.models import Camera, Reading
from apps.monitoring.services import save_camera
from apps.operations.benchmark.inputs import FRAME_RATE, VIDEO_SIZE, Inputs
from apps.registry.models import ModelKind
from apps.registry.services import add_version

MAX_DELAY_S = 2.0
"""The longest allowed delay from the end of a camera's latest recorded second until now."""
START_TIMEOUT_S, SETTLING_S = 30, 3


def keeps_up(inputs: Inputs, cameras: int) -> bool:
    """Whether every second of every camera got a state, with no camera ever too far behind."""
    assert settings.DATA_DIR.is_relative_to(inputs.folder.resolve()), "never in a real installation"
    data_folder.create()
    upgrade()
    series = [camera.series for camera in _add_cameras(inputs, cameras)]
    stop = threading.Event()
    threading.Thread(target=Monitor().run, args=(stop,), daemon=True).start()
    try:
        deadline_s = time.time() + START_TIMEOUT_S
        while Reading.objects.filter(pictured_s=0).exists() and time.time() < deadline_s:
            time.sleep(0.5)
        time.sleep(SETTLING_S)
        start_s = int(time.time())
        while (now_s := time.time()) < start_s + inputs.workload.live_s:
            if now_s - (min(Reading.objects.values_list("second", flat=True)) + 1) > MAX_DELAY_S:
                return False
            time.sleep(0.1)
        recorded = blocks.read(series, start_s, int(now_s - MAX_DELAY_S) - 1)
        return not any((values["state"] == NO_SIGNAL).any() for values in recorded.values())
    finally:
        stop.set()


def _add_cameras(inputs: Inputs, count: int) -> list[Camera]:
    campaigns = [
        create_dataset(kind=DatasetKind.CAMPAIGN, burner=f"Burner {number}", user=None)
        for number in range(count)
    ]
    replay = Recording.objects.create(
        dataset=campaigns[0],
        name=inputs.video.name,
        stored=store_path(inputs.video),
        duration_s=inputs.workload.video_s,
        frames=inputs.workload.video_s * FRAME_RATE,
        width=VIDEO_SIZE[0],
        height=VIDEO_SIZE[1],
    )
    version = add_version(
        kind=ModelKind.BURNER,
        name="Benchmark",
        bundle=store_path(inputs.burner_model),
        job=Job.objects.create(status=Status.SUCCEEDED),
        data={},
        settings={},
        metrics={},
        details={},
    )
    return [
        save_camera(
            Camera(name=str(each.burner), burner=each.burner, replay=replay, pinned=version),
            user=None,
        )
        for each in campaigns
    ]
