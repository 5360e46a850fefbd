"""Alarms, their history, and their messages."""

import uuid

from django.db import models
from django.urls import reverse
from django.utils import timezone

from apps.accounts.encryption import decrypt, encrypt
from apps.accounts.models import User
from apps.datasets.models import Picture, Recording
from apps.monitoring.models.addresses import Addressed
from apps.monitoring.models.cameras import Camera
from apps.registry.models import VersionName

# Each has an index of just its own rows, so that a query with it does not slow as history grows.
STANDING = models.Q(cleared_at=None) | models.Q(acknowledged=False)
WAITING = models.Q(due_at__isnull=False)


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
    version = models.ForeignKey(VersionName, models.PROTECT, null=True, related_name="+")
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
        indexes = [models.Index(fields=["priority", "-id"], condition=STANDING, name="standing")]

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


class Destination(Addressed):
    """Where alarms are sent. The address's scheme says how."""

    name = models.CharField(max_length=100, unique=True)
    encrypted_secret = models.TextField(blank=True, editable=False)
    lowest_priority = models.PositiveSmallIntegerField(choices=Priority, default=Priority.LOW)
    replays = models.BooleanField("also send alarms from replays", default=False)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_edit_url(self) -> str:
        return reverse("monitoring:edit-destination", args=[self.pk])

    @property
    def secret(self) -> str:
        """What a webhook's messages are signed with."""
        return decrypt(self.encrypted_secret)

    @secret.setter
    def secret(self, secret: str) -> None:
        self.encrypted_secret = encrypt(secret)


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
    due_at = models.DateTimeField(null=True, default=timezone.now)
    """None once it is sent, or given up."""
    sent_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["id"]
        indexes = [
            models.Index(fields=["destination", "subject", "id"], condition=WAITING, name="waiting")
        ]

    def __str__(self) -> str:
        return f"{self.message['text']} to {self.destination}"
