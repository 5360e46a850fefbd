"""The monitor service: it leases cameras, and runs a `CameraWorker` for each of them."""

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
"""How long a monitor owns a camera. It is timed by the database's clock, which all share."""


class Monitor:
    def __init__(self) -> None:
        self.owner = f"{socket.gethostname()}:{os.getpid()}:{secrets.token_hex(3)}"
        self._workers: dict[int, CameraWorker] = {}
        self._started_s = int(time.time())
        self._load_faults: dict[int, str] = {}

    def run(self, stop: threading.Event) -> None:
        # These have their own threads, because loading a model can block this one for long.
        for work, every_s in ((self.renew_leases, 1), (self.report_overdue_cameras, 0.5)):
            threading.Thread(
                target=run_periodically, args=(work, every_s, stop), daemon=True
            ).start()
        try:
            run_periodically(self.sync_workers, 0.5, stop)
        finally:
            for worker in self._workers.values():
                worker.stop.set()

    def renew_leases(self) -> None:
        """Renew this monitor's leases, and claim cameras that have no monitor.

        It claims one free camera on each call, so that several monitors share them. It also claims
        every camera that has been free for half a lease.
        """
        lease, cameras = (
            {"owner": self.owner, "owned_until": Now() + LEASE},
            Camera.objects.filter(enabled=True),
        )
        if (own := cameras.filter(owner=self.owner)).exists():
            own.update(**lease)
        free = cameras.filter(owned_until__lt=Now())
        if pk := free.values_list("pk", flat=True).first():
            free.filter(Q(pk=pk) | Q(owned_until__lt=Now() - LEASE / 2)).update(**lease)

    def report_overdue_cameras(self) -> None:
        for reading in readings.overdue().filter(camera__owner=self.owner):
            reason, problem = self._why_overdue(reading.pk)
            readings.report_overdue(reading, reason, problem, since_s=self._started_s)

    def _why_overdue(self, camera: int) -> tuple[Reason, str]:
        if worker := self._workers.get(camera):
            return worker.why_overdue()
        if fault := self._load_faults.get(camera):
            return Reason.MODEL_FAILED, fault
        return Reason.TOO_SLOW, "The monitor is still loading its model."

    def sync_workers(self) -> None:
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
                self._ensure_worker(camera)
                self._load_faults.pop(camera.pk, None)
            except Exception as fault:  # one camera's broken model must not stop the others
                self._load_faults[camera.pk] = error_message("Its model could not be loaded", fault)
                faults.append(fault)
        if faults:
            raise faults[0]

    def _ensure_worker(self, camera: Camera) -> None:
        worker, version = self._workers.get(camera.pk), camera.version
        if version is None:
            raise InputError(
                "The camera has no model. Edit the camera, and choose one."
                if camera.burner_id
                else "The camera is waiting for the ready model. Its progress is under Jobs."
            )
        if worker:
            worker.camera.zones, worker.camera.masks = camera.zones, camera.masks
        if worker and worker.model[0] == version.pk:
            return
        # Imported here, so that a monitor with no camera never loads torch.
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
