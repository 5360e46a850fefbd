"""The monitor service: it takes cameras that nobody owns, and keeps each watched as it is set."""

import os
import secrets
import socket
import threading
import time
from datetime import timedelta
from typing import TYPE_CHECKING

from django.db.models import Q
from django.db.models.functions import Now

from apps.jobs.periodic import run_periodically
from apps.monitoring.capture import readings
from apps.monitoring.capture.readings import CAMERAS
from apps.monitoring.models import Camera
from ml.burner.states.reasons import Reason
from ml.errors import InputError, error_message

if TYPE_CHECKING:
    from apps.monitoring.capture.camera_worker import CameraWorker


LEASE = timedelta(seconds=5)
"""By the database's clock, so that monitors on different machines agree on when it ends."""


class Monitor:
    def __init__(self) -> None:
        self.owner = f"{socket.gethostname()}:{os.getpid()}:{secrets.token_hex(3)}"
        self._workers: dict[int, CameraWorker] = {}
        self._started_s = int(time.time())
        self._load_faults: dict[int, str] = {}

    def run(self, stop: threading.Event) -> None:
        # Apart from the rest, since loading a model can take long.
        for work, every_s in ((self.hold_leases, 1), (self.report_delays, 0.5)):
            threading.Thread(
                target=run_periodically, args=(work, every_s, stop), daemon=True
            ).start()
        try:
            run_periodically(self.follow_settings, 0.5, stop)
        finally:
            for worker in self._workers.values():
                worker.stop.set()

    def hold_leases(self) -> None:
        """One free camera, so that monitors share them, and all that nobody else has taken."""
        lease, cameras = (
            {"owner": self.owner, "owned_until": Now() + LEASE},
            Camera.objects.filter(enabled=True),
        )
        if (own := cameras.filter(owner=self.owner)).exists():
            own.update(**lease)
        free = cameras.filter(owned_until__lt=Now())
        if pk := free.values_list("pk", flat=True).first():
            free.filter(Q(pk=pk) | Q(owned_until__lt=Now() - LEASE / 2)).update(**lease)

    def report_delays(self) -> None:
        for reading in readings.overdue().filter(camera__owner=self.owner):
            reason, problem = self._why_overdue(reading.pk)
            readings.report_overdue(reading, reason, problem, since_s=self._started_s)

    def _why_overdue(self, camera: int) -> tuple[Reason, str]:
        if worker := self._workers.get(camera):
            return worker.why_overdue()
        if fault := self._load_faults.get(camera):
            return Reason.MODEL_FAILED, fault
        return Reason.TOO_SLOW, "The monitor is still loading its model."

    def follow_settings(self) -> None:
        cameras = {each.pk: each for each in CAMERAS.filter(enabled=True, owner=self.owner)}
        for pk, worker in list(self._workers.items()):
            if (
                pk not in cameras
                or _source(cameras[pk]) != _source(worker.camera)
                or worker.stop.is_set()
            ):
                self._workers.pop(pk).stop.set()
                cameras.pop(pk, None)
        faults = []
        for camera in cameras.values():
            try:
                self._follow(camera)
                self._load_faults.pop(camera.pk, None)
            except Exception as fault:  # one camera's broken model must not stop the others
                self._load_faults[camera.pk] = error_message("Its model could not be loaded", fault)
                faults.append(fault)
        if faults:
            raise faults[0]

    def _follow(self, camera: Camera) -> None:
        worker, version = self._workers.get(camera.pk), camera.version
        if version is None:
            raise InputError("The camera has no model. Edit the camera, and choose one.")
        if worker and worker.model[0] == version.pk:
            return
        # Only now, so that a monitor with no camera never loads torch.
        from apps.monitoring.capture.camera_worker import CameraWorker
        from apps.monitoring.capture.stream_classifiers import classifier_for

        model = version.pk, classifier_for(version)
        if worker and worker.model[1].preprocessing == model[1].preprocessing:
            worker.model = model
            return
        if worker:
            worker.stop.set()
        self._workers[camera.pk] = CameraWorker(camera, model, self.owner)


def _source(camera: Camera) -> tuple[object, ...]:
    return camera.encrypted_address, camera.replay_id, camera.finds_freezes
