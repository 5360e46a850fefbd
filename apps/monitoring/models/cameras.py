"""Cameras, their latest readings, and the coal rates that they are compared with."""

import time
from datetime import UTC, datetime
from typing import Any

from django.core.validators import MaxValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone

from apps.datasets.models import Dataset, Recording
from apps.monitoring.history.values import FireState, Origin, Values, no_signal, unpack
from apps.monitoring.models.addresses import WithEncryptedAddress
from apps.plant.keys import new_key
from apps.plant.models import Burner
from apps.registry.models import Alias, ModelKind, ModelVersion
from ml.fire.inference.zones import WatchedArea
from ml.labels import State

STALE_S = 7
"""A camera whose latest second began longer ago than this has no signal."""
IN_USE = models.Q(retired_at=None)
"""A camera or a burner that is not retired."""


def utc_datetime(second: float) -> datetime:
    return datetime.fromtimestamp(second, UTC)


class Camera(WithEncryptedAddress):
    name = models.CharField(max_length=100)
    key = models.CharField(max_length=70, unique=True, editable=False)
    burner = models.ForeignKey(
        Burner, models.PROTECT, null=True, blank=True, related_name="cameras"
    )
    """None for a fire camera."""
    replay = models.ForeignKey(Recording, models.PROTECT, null=True, blank=True, related_name="+")
    alias = models.ForeignKey(Alias, models.PROTECT, null=True, related_name="cameras")
    pinned = models.ForeignKey(ModelVersion, models.PROTECT, null=True, related_name="+")
    """Only a fire camera or a replay has `alias` or `pinned`. Others use their burner's alias."""
    enabled = models.BooleanField("watch it", default=True)
    keep_days = models.PositiveSmallIntegerField(
        "keep unlabelled pictures for (days)", default=14, validators=[MaxValueValidator(3650)]
    )
    finds_freezes = models.BooleanField(
        "for fire, take a picture with no noise as frozen",
        default=True,
    )
    zones = models.JSONField(default=list)
    masks = models.JSONField(default=list)
    """Only a fire camera has zones and masks. See `watched_area`."""
    dataset = models.ForeignKey(Dataset, models.PROTECT, related_name="+")
    """Holds the frames that are kept for review, and the pictures and clips of its alarms."""
    fingerprint = models.CharField(max_length=95, blank=True)
    """The SHA-256 fingerprint of the pinned certificate, which needs no authority's signature."""
    pins_first_certificate = models.BooleanField(default=False)
    """Set for cameras that were added before certificates were checked."""
    refusals = models.PositiveIntegerField(default=0)
    """How many logins in a row the camera has refused."""
    login_choice = models.PositiveIntegerField(default=0)
    """The `Login.choice` that last worked."""
    next_login_at = models.DateTimeField(null=True)
    tested = models.TextField(blank=True)
    test_picture = models.BinaryField(null=True)
    untrusted_fingerprint = models.CharField(max_length=95, blank=True)
    """The fingerprint of an untrusted certificate that the latest connection test met."""
    owner = models.CharField(max_length=200, blank=True)
    owned_until = models.DateTimeField(default=timezone.now)
    retired_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(fields=[field], condition=IN_USE, name=f"unique_{field}_in_use")
            for field in ("name", "burner")
        ]

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.key = self.key or new_key(self.name, Camera.objects.all())
        super().save(*args, **kwargs)

    def get_absolute_url(self) -> str:
        return reverse("monitoring:camera", args=[self.pk])

    def get_edit_url(self) -> str:
        return reverse("monitoring:edit-camera", args=[self.pk])

    @property
    def kind(self) -> ModelKind:
        return ModelKind.BURNER if self.burner_id else ModelKind.FIRE

    @property
    def states(self) -> type[State] | type[FireState]:
        return State if self.burner_id else FireState

    @property
    def watched_area(self) -> WatchedArea:
        return WatchedArea.from_json({"zones": self.zones, "masks": self.masks})

    @property
    def writes_burner_tags(self) -> bool:
        """Whether it writes its burner's tags. A replay shows the past, so it has its own."""
        return self.burner_id is not None and self.replay_id is None

    @property
    def series(self) -> str:
        """The prefix of its tags. A burner keeps the same series when its camera is replaced."""
        return (
            self.burner.series if self.burner and self.writes_burner_tags else f"camera.{self.key}"
        )

    @property
    def origin(self) -> Origin:
        return Origin.REPLAY if self.replay_id else Origin.LIVE

    @property
    def followed_alias(self) -> Alias | None:
        if self.alias or self.pinned_id:
            return self.alias
        return (
            self.burner.assignment.alias
            if self.burner and hasattr(self.burner, "assignment")
            else None
        )

    @property
    def version(self) -> ModelVersion | None:
        return alias.version if (alias := self.followed_alias) else self.pinned


class Reading(models.Model):
    """A camera's latest second."""

    camera = models.OneToOneField(Camera, models.CASCADE, primary_key=True, related_name="reading")
    second = models.BigIntegerField(default=0)
    """In seconds since 1970."""
    monitored_s = models.BigIntegerField(default=0)
    """The latest second that a monitor classified, leaving out those reported as overdue."""
    value = models.BinaryField(default=b"")
    problem = models.TextField(blank=True)
    """Why the camera last had no signal."""
    timers = models.JSONField(default=dict)
    """For each kind of alarm, the seconds counted towards raising it and towards clearing it."""
    pictured_s = models.BigIntegerField(default=0)
    picture = models.BinaryField(null=True)

    def __str__(self) -> str:
        return f"The latest of {self.camera}"

    @property
    def is_fresh(self) -> bool:
        return abs(time.time() - self.second) <= STALE_S

    @property
    def current(self) -> Values:
        """The latest value, or no signal if that is stale."""
        return unpack(self.value, 1) if self.value and self.is_fresh else no_signal(1)


class CoalSample(models.Model):
    burner = models.ForeignKey(Burner, models.CASCADE, related_name="+", db_index=False)
    time_s = models.FloatField()
    rate = models.FloatField(null=True)
    """In the burner's unit. None for a bad value."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["burner", "time_s"], name="one_sample")]

    def __str__(self) -> str:
        return f"{self.rate} at {utc_datetime(self.time_s)}"
