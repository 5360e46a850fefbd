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

from apps.jobs.duties import keep_doing
from apps.monitoring import readings
from apps.monitoring.models import Camera
from apps.monitoring.readings import CAMERAS
from ml.burner.states import Reason
from ml.errors import InputError, explain

if TYPE_CHECKING:
    from apps.monitoring.watch import Watch


LEASE = timedelta(seconds=5)
"""By the database's clock, so that monitors on different machines agree on when it ends."""


class Monitor:
    def __init__(self) -> None:
        self.owner = f"{socket.gethostname()}:{os.getpid()}:{secrets.token_hex(3)}"
        self._watches: dict[int, Watch] = {}
        self._started_s = int(time.time())
        self._load_faults: dict[int, str] = {}

    def run(self, stop: threading.Event) -> None:
        # Apart from the rest, since loading a model can take long.
        for work, every_s in ((self.hold_leases, 1), (self.report_delays, 0.5)):
            threading.Thread(target=keep_doing, args=(work, every_s, stop), daemon=True).start()
        try:
            keep_doing(self.follow_settings, 0.5, stop)
        finally:
            for watch in self._watches.values():
                watch.stop.set()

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
        if watch := self._watches.get(camera):
            return watch.why_overdue()
        if fault := self._load_faults.get(camera):
            return Reason.MODEL_FAILED, fault
        return Reason.TOO_SLOW, "The monitor is still loading its model."

    def follow_settings(self) -> None:
        cameras = {each.pk: each for each in CAMERAS.filter(enabled=True, owner=self.owner)}
        for pk, watch in list(self._watches.items()):
            if (
                pk not in cameras
                or _source(cameras[pk]) != _source(watch.camera)
                or watch.stop.is_set()
            ):
                self._watches.pop(pk).stop.set()
                cameras.pop(pk, None)
        faults = []
        for camera in cameras.values():
            try:
                self._follow(camera)
                self._load_faults.pop(camera.pk, None)
            except Exception as fault:  # one camera's broken model must not stop the others
                self._load_faults[camera.pk] = explain("Its model could not be loaded", fault)
                faults.append(fault)
        if faults:
            raise faults[0]

    def _follow(self, camera: Camera) -> None:
        watch, version = self._watches.get(camera.pk), camera.version
        if version is None:
            raise InputError("The camera has no model.")
        if watch and watch.model[0] == version.pk:
            return
        # Only now, so that a monitor with no camera never loads torch.
        from apps.monitoring.eyes import eye_for
        from apps.monitoring.watch import Watch

        model = version.pk, eye_for(version)
        if watch and watch.model[1].optics == model[1].optics:
            watch.model = model
            return
        if watch:
            watch.stop.set()
        self._watches[camera.pk] = Watch(camera, model, self.owner)


def _source(camera: Camera) -> tuple[object, ...]:
    return camera.encrypted_address, camera.replay_id, camera.finds_freezes
