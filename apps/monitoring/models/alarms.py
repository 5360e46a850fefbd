"""Alarms and their history."""

import uuid
from typing import cast

from django.db import models
from django.urls import reverse
from django.utils import timezone

from apps.accounts.models import User
from apps.datasets.models import Picture, Recording
from apps.monitoring.models.cameras import Camera
from apps.monitoring.models.destinations import Destination, Priority
from apps.registry.models import VersionName
from ml.labels import Hazard

STANDING = models.Q(cleared_at=None) | models.Q(acknowledged=False)
"""Alarms that are active or unacknowledged. Each condition has partial indexes, for speed."""

Source = Camera | Destination
"""What an alarm is about."""


class AlarmKind(models.TextChoices):
    UNSTABLE = "unstable", "Unstable flame"
    SEMI_STABLE = "semi_stable", "Semi-stable for too long"
    FIRE = "fire", "Fire"
    POSSIBLE_FIRE = "possible_fire", "Possible fire"
    SMOKE = "smoke", "Smoke"
    LOW_STABILITY = "low_stability", "Low stability"
    CAMERA_LOST = "camera_lost", "No signal"
    MAINTENANCE = "maintenance", "Camera needs maintenance"
    NOT_DELIVERED = "not_delivered", "Alarms not delivered"


HAZARDS: dict[str, Hazard] = {
    AlarmKind.FIRE: Hazard.FIRE,
    AlarmKind.POSSIBLE_FIRE: Hazard.FIRE,
    AlarmKind.SMOKE: Hazard.SMOKE,
}
"""The kinds of alarm that a fire model's detections raise, and what each is about."""


class Delay(models.Model):
    """The site's own delays for a kind of alarm, in place of the defaults."""

    kind = models.CharField(max_length=16, choices=AlarmKind, primary_key=True)
    on_s = models.PositiveIntegerField()
    off_s = models.PositiveIntegerField()

    def __str__(self) -> str:
        return f"{self.get_kind_display()}: on delay {self.on_s} s, off delay {self.off_s} s"


class Verdict(models.TextChoices):
    REAL = "real"
    FALSE = "false"
    FALSE_SEMI_STABLE = "false_semi_stable", "False: the flame was semi-stable"


class Alarm(models.Model):
    camera = models.ForeignKey(Camera, models.CASCADE, null=True, related_name="alarms")
    destination = models.ForeignKey(Destination, models.CASCADE, null=True, related_name="alarms")
    kind = models.CharField(max_length=16, choices=AlarmKind)
    priority = models.PositiveSmallIntegerField(choices=Priority)
    cause = models.TextField(blank=True)
    """What is wrong, in words. A camera's or a destination's fault is kept current here."""
    replay = models.BooleanField()
    version = models.ForeignKey(VersionName, models.PROTECT, null=True, related_name="+")
    raised_at = models.DateTimeField()
    cleared_at = models.DateTimeField(null=True)
    acknowledged = models.BooleanField(default=False)
    verdict = models.CharField(max_length=20, choices=Verdict, blank=True)
    judged_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    clip = models.ForeignKey(Recording, models.PROTECT, null=True, related_name="+")
    picture = models.ForeignKey(Picture, models.PROTECT, null=True, related_name="alarms")
    """For fire or smoke, the frame that raised it."""
    still = models.BinaryField(null=True)
    """The camera's last picture. It is saved at once, in case the clip is never written."""
    box = models.JSONField(null=True)
    """The edges of the detection that persisted. None from a model that gives no boxes."""

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                fields=[source, "kind"], condition=models.Q(cleared_at=None), name=name
            )
            for source, name in (("camera", "one_active"), ("destination", "one_active_failure"))
        ]
        indexes = [
            models.Index(
                fields=[source, "kind", "-id"],
                condition=models.Q(acknowledged=False),
                name=f"{source}_unacknowledged",
            )
            for source in ("camera", "destination")
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()}: {self.source}{' (replay)' * self.replay}"

    def get_absolute_url(self) -> str:
        return reverse("monitoring:alarm", args=[self.pk])

    @classmethod
    def all_active(cls) -> models.QuerySet["Alarm"]:
        """Unordered, so that the database reads only the index of active alarms."""
        return cls.objects.filter(cleared_at=None).order_by()

    @property
    def source(self) -> Source:
        return cast(Source, self.camera or self.destination)

    @property
    def verdict_is_a_label(self) -> bool:
        unlabelled = (AlarmKind.LOW_STABILITY, AlarmKind.CAMERA_LOST, AlarmKind.MAINTENANCE)
        return self.kind not in unlabelled


class Shelf(models.Model):
    """A kind of alarm on one source is recorded, but neither shown nor sent, until a set time."""

    camera = models.ForeignKey(Camera, models.CASCADE, null=True, related_name="shelves")
    destination = models.ForeignKey(Destination, models.CASCADE, null=True, related_name="shelves")
    kind = models.CharField(max_length=16, choices=AlarmKind)
    until = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["camera", "kind"], name="one_shelf"),
            models.UniqueConstraint(fields=["destination", "kind"], name="one_failure_shelf"),
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()}: {self.source}"

    @property
    def source(self) -> Source:
        return cast(Source, self.camera or self.destination)


class AlarmEventKind(models.TextChoices):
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
    step = models.CharField(max_length=12, choices=AlarmEventKind)
    detail = models.TextField(blank=True)
    by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.get_step_display()}. {self.alarm}"
