import time
import uuid
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlsplit

import numpy as np
from django.core.validators import MaxValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone

from apps.accounts.models import User
from apps.datasets.models import Dataset, Picture, Recording
from apps.monitoring.values import VALUE, FireState, Values, no_signal
from apps.plant.keys import new_key
from apps.plant.models import Burner
from apps.registry.models import Alias, ModelKind, ModelVersion
from ml.burner.states import State
from ml.readers.feeds import CameraFeed, Feed, ReplayFeed

STALE_S = 7
"""A camera whose latest second began longer ago than this has no signal."""


def without_secrets(address: str) -> str:
    """Passwords and tokens turn up in every part of an address but the host."""
    parts = urlsplit(address)
    if parts.scheme == "mailto":
        return address
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}/…"


def moment(second: float) -> datetime:
    return datetime.fromtimestamp(second, UTC)


class Camera(models.Model):
    name = models.CharField(max_length=100, unique=True)
    key = models.CharField(max_length=70, unique=True, editable=False)
    burner = models.OneToOneField(
        Burner, models.PROTECT, null=True, blank=True, related_name="camera"
    )
    """With none, it watches for fire."""
    address = models.TextField(blank=True)
    replay = models.ForeignKey(Recording, models.PROTECT, null=True, blank=True, related_name="+")
    alias = models.ForeignKey(Alias, models.PROTECT, null=True, related_name="cameras")
    pinned = models.ForeignKey(ModelVersion, models.PROTECT, null=True, related_name="+")
    enabled = models.BooleanField("watch it", default=True)
    keep_days = models.PositiveSmallIntegerField(
        "keep unlabelled pictures for (days)", default=14, validators=[MaxValueValidator(3650)]
    )
    finds_freezes = models.BooleanField(
        "for fire, take a picture with no noise as frozen",
        default=True,
    )
    dataset = models.ForeignKey(Dataset, models.PROTECT, related_name="+")
    """Its doubtful frames, and the evidence of its alarms."""
    tested = models.TextField(blank=True)
    test_picture = models.BinaryField(null=True)
    owner = models.CharField(max_length=200, blank=True)
    owned_until = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.key = self.key or new_key(self.name, Camera.objects.all())
        super().save(*args, **kwargs)

    def get_absolute_url(self) -> str:
        return reverse("monitoring:camera", args=[self.pk])

    @property
    def kind(self) -> ModelKind:
        return ModelKind.BURNER if self.burner_id else ModelKind.FIRE

    @property
    def states(self) -> type[State] | type[FireState]:
        return State if self.burner_id else FireState

    @property
    def series(self) -> str:
        """Where its history is kept. A burner's outlives its cameras."""
        return f"burner.{self.burner.key}" if self.burner else f"camera.{self.key}"

    @property
    def version(self) -> ModelVersion | None:
        return self.alias.version if self.alias else self.pinned

    @property
    def shown_address(self) -> str:
        return without_secrets(self.address)

    def feed(self) -> Feed:
        return ReplayFeed(self.replay.video) if self.replay else CameraFeed(self.address)


class Reading(models.Model):
    """A camera's latest second."""

    camera = models.OneToOneField(Camera, models.CASCADE, primary_key=True, related_name="reading")
    second = models.BigIntegerField(default=0)
    """Since 1970."""
    monitored_s = models.BigIntegerField(default=0)
    """The latest that came from a monitor, and not from the watchdog."""
    value = models.BinaryField(default=b"")
    problem = models.TextField(blank=True)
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
        """One value: never the last state of a camera that nobody is watching."""
        return np.frombuffer(self.value, VALUE) if self.value and self.is_fresh else no_signal(1)


class Block(models.Model):
    """Five minutes of one series, as bare VALUE records."""

    series = models.CharField(max_length=80)
    start_s = models.BigIntegerField()
    first_serial = models.BigIntegerField()
    last_serial = models.BigIntegerField(db_index=True)
    values = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["series", "start_s"], name="one_block")]
        indexes = [models.Index(fields=["first_serial"])]

    def __str__(self) -> str:
        return f"{self.series} from {moment(self.start_s)}"


class Counter(models.Model):
    """The last serial given out. There is one row, and a writer holds its lock until it commits."""

    serial = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return str(self.serial)


class CoalSample(models.Model):
    burner = models.ForeignKey(Burner, models.CASCADE, related_name="+", db_index=False)
    time_s = models.FloatField()
    rate = models.FloatField(null=True)
    """In the burner's unit. None for a bad value."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["burner", "time_s"], name="one_sample")]

    def __str__(self) -> str:
        return f"{self.rate} at {moment(self.time_s)}"


class AlarmKind(models.TextChoices):
    UNSTABLE = "unstable", "Unstable flame"
    SEMI_STABLE = "semi_stable", "Semi-stable for too long"
    FIRE = "fire", "Fire"
    POSSIBLE_FIRE = "possible_fire", "Possible fire"
    CAMERA_LOST = "camera_lost", "Camera lost"


class Priority(models.IntegerChoices):
    CRITICAL = 1
    HIGH = 2
    MEDIUM = 3
    LOW = 4


class Delay(models.Model):
    """The site's own delays for a kind of alarm, in place of the defaults."""

    kind = models.CharField(max_length=16, choices=AlarmKind, primary_key=True)
    on_s = models.PositiveIntegerField()
    off_s = models.PositiveIntegerField()

    def __str__(self) -> str:
        return f"{self.get_kind_display()}: on after {self.on_s} s, off after {self.off_s} s"


class Verdict(models.TextChoices):
    REAL = "real"
    FALSE = "false"
    FALSE_SEMI_STABLE = "false_semi_stable", "False: the flame was semi-stable"


class Alarm(models.Model):
    camera = models.ForeignKey(Camera, models.CASCADE, related_name="alarms")
    kind = models.CharField(max_length=16, choices=AlarmKind)
    priority = models.PositiveSmallIntegerField(choices=Priority)
    replay = models.BooleanField()
    version = models.ForeignKey(ModelVersion, models.SET_NULL, null=True, related_name="+")
    raised_at = models.DateTimeField()
    cleared_at = models.DateTimeField(null=True)
    acknowledged = models.BooleanField(default=False)
    verdict = models.CharField(max_length=20, choices=Verdict, blank=True)
    judged_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    clip = models.ForeignKey(Recording, models.PROTECT, null=True, related_name="+")
    picture = models.ForeignKey(Picture, models.PROTECT, null=True, related_name="alarms")
    """For fire, the frame that raised it."""
    still = models.BinaryField(null=True)
    """The camera's last picture, which is there even if its monitor dies before the clip."""

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                fields=["camera", "kind"], condition=models.Q(cleared_at=None), name="one_active"
            )
        ]
        indexes = [
            models.Index(
                fields=["id"], condition=models.Q(acknowledged=False), name="unacknowledged"
            )
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()}: {self.camera}{' (replay)' * self.replay}"

    def get_absolute_url(self) -> str:
        return reverse("monitoring:alarm", args=[self.pk])


class Shelf(models.Model):
    """A kind of alarm on one camera is recorded, but neither shown nor sent, until a set time."""

    camera = models.ForeignKey(Camera, models.CASCADE, related_name="shelves")
    kind = models.CharField(max_length=16, choices=AlarmKind)
    until = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["camera", "kind"], name="one_shelf")]

    def __str__(self) -> str:
        return f"{self.get_kind_display()}: {self.camera}"


class Step(models.TextChoices):
    RAISED = "raised"
    ESCALATED = "escalated"
    LOWERED = "lowered"
    ACKNOWLEDGED = "acknowledged"
    SHELVED = "shelved"
    UNSHELVED = "unshelved"
    CLEARED = "cleared"
    JUDGED = "judged"


class AlarmEvent(models.Model):
    uid = models.UUIDField(default=uuid.uuid4, unique=True)
    alarm = models.ForeignKey(Alarm, models.CASCADE, related_name="events")
    step = models.CharField(max_length=12, choices=Step)
    detail = models.TextField(blank=True)
    by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.get_step_display()}. {self.alarm}"


class Destination(models.Model):
    """Where alarms are sent. The address's scheme says how."""

    name = models.CharField(max_length=100, unique=True)
    address = models.TextField()
    secret = models.CharField(max_length=64, editable=False)
    lowest_priority = models.PositiveSmallIntegerField(choices=Priority, default=Priority.LOW)
    replays = models.BooleanField("also send alarms from replays", default=False)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def shown_address(self) -> str:
        return without_secrets(self.address)


class Delivery(models.Model):
    """A message in the outbox. It is written in the transaction of the event that it tells of."""

    destination = models.ForeignKey(Destination, models.CASCADE, related_name="deliveries")
    event = models.ForeignKey(AlarmEvent, models.CASCADE, null=True, related_name="deliveries")
    subject = models.CharField(max_length=40, blank=True)
    """A camera and a kind of alarm. Messages on one subject go out in order."""
    message = models.JSONField()
    attempts = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    due_at = models.DateTimeField(null=True, default=timezone.now, db_index=True)
    """None once it is sent, or given up."""
    sent_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.message['text']} to {self.destination}"
