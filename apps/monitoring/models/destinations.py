"""Where alarms are sent."""

from typing import Any
from urllib.parse import urlsplit

from django.db import models
from django.urls import reverse

from apps.core.encryption import decrypt, encrypt
from apps.monitoring.models.addresses import WithEncryptedAddress
from apps.plant.keys import new_key


class Priority(models.IntegerChoices):
    CRITICAL = 1
    HIGH = 2
    MEDIUM = 3
    LOW = 4


class Destination(WithEncryptedAddress):
    """A webhook, a list of email addresses or an MQTT topic. Its address's scheme says which."""

    name = models.CharField(max_length=100, unique=True)
    key = models.CharField(max_length=70, unique=True, editable=False)
    encrypted_secret = models.TextField(blank=True, editable=False)
    lowest_priority = models.PositiveSmallIntegerField(choices=Priority, default=Priority.LOW)
    replays = models.BooleanField("also send alarms from replays", default=False)
    skips_maintenance = models.BooleanField("leave out camera maintenance alarms", default=False)
    failures = models.JSONField(default=dict, editable=False)
    """The latest error of each failing recipient. An alarm is active while there is any."""

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.key = self.key or new_key(self.name, Destination.objects.all())
        super().save(*args, **kwargs)

    def get_edit_url(self) -> str:
        return reverse("monitoring:edit-destination", args=[self.pk])

    @property
    def series(self) -> str:
        return f"destination.{self.key}"

    @property
    def recipients(self) -> list[str]:
        """The email addresses, which each get their own delivery. A webhook or MQTT gives [""]."""
        parts = urlsplit(self.shown_address)
        return list(dict.fromkeys(parts.path.split(","))) if parts.scheme == "mailto" else [""]

    @property
    def failure_text(self) -> str:
        errors = self.failures.items()
        return " ".join(f"{name}: {error}" if name else error for name, error in errors)

    @property
    def secret(self) -> str:
        """What a webhook's messages are signed with."""
        return decrypt(self.encrypted_secret)

    @secret.setter
    def secret(self, secret: str) -> None:
        self.encrypted_secret = encrypt(secret)
