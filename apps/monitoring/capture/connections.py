"""Connecting to a camera: which certificate to trust, and how often to try a refused login."""

import threading
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.db import connection
from django.utils import timezone

from apps.monitoring.models import Camera
from apps.registry.models import ModelKind
from ml.errors import InputError
from ml.readers.cameras.errors import LoginRefusedError
from ml.readers.cameras.feed import CameraFeed
from ml.readers.cameras.tls import Trust
from ml.readers.feeds import Feed, ReplayFeed
from ml.readers.frames import Frame

LOGIN_BACKOFF = (timedelta(seconds=10), timedelta(minutes=1), timedelta(hours=1))
"""How long to wait after the first refused login, the second, and each later one."""
SNAPSHOTS_A_SECOND = {ModelKind.BURNER: 10, ModelKind.FIRE: 2}
"""Measuring a burner's flicker needs several frames a second. Fire detection needs one."""


def feed_of(camera: Camera, *, testing: bool = False) -> Feed:
    return (
        ReplayFeed(camera.replay.video)
        if camera.replay
        else StoredCameraFeed(camera, testing=testing)
    )


class StoredCameraFeed(CameraFeed):
    """A feed that saves its pinned certificate and its refused logins in the database.

    The Test button and other monitors then see them too.
    """

    def __init__(self, camera: Camera, *, testing: bool) -> None:
        super().__init__(
            camera.address, Trust(), snapshots_a_second=SNAPSHOTS_A_SECOND[camera.kind]
        )
        self._row = Camera.objects.filter(pk=camera.pk, encrypted_address=camera.encrypted_address)
        self._testing = testing

    def frames(self, stop: threading.Event) -> Iterator[Frame]:
        camera = self._row.defer("test_picture").first()
        connection.close()  # the camera's other thread already holds a database connection
        if camera is None:
            raise InputError("The camera's address has just been changed.")
        if camera.next_login_at and camera.next_login_at > timezone.now() and not self._testing:
            raise LoginRefusedError
        self.trust = Trust(camera.fingerprint, camera.pins_first_certificate)
        self.login.choice = camera.login_choice + camera.refusals  # the next hash after a refusal
        frames, first = super().frames(stop), None
        try:
            if first := next(frames, None):
                self._update(refusals=0, next_login_at=None, login_choice=self.login.choice)
                self._keep_pin(camera)
                camera.refusals = 0
                yield first
                yield from frames
        except LoginRefusedError:
            pause = LOGIN_BACKOFF[min(camera.refusals, len(LOGIN_BACKOFF) - 1)]
            self._update(refusals=camera.refusals + 1, next_login_at=timezone.now() + pause)
            raise
        finally:
            if first is None and self.trust.pinned:
                self._keep_pin(camera)

    def _keep_pin(self, camera: Camera) -> None:
        if camera.pins_first_certificate:
            unpinned = self._row.filter(pins_first_certificate=True)
            unpinned.update(fingerprint=self.trust.pinned, pins_first_certificate=False)
            connection.close()

    def _update(self, **fields: Any) -> None:
        self._row.update(**fields)
        connection.close()
