"""The outbox of messages about alarms."""

from django.db import models
from django.utils import timezone

from apps.monitoring.models.alarms import AlarmEvent
from apps.monitoring.models.destinations import Destination, Priority

WAITING = models.Q(due_at__isnull=False)
"""Messages still to be sent. A partial index keeps this query fast as history grows."""


class Delivery(models.Model):
    """A message to one recipient. It is saved in the same transaction as its alarm event."""

    destination = models.ForeignKey(Destination, models.CASCADE, related_name="deliveries")
    recipient = models.TextField(blank=True)
    event = models.ForeignKey(AlarmEvent, models.CASCADE, null=True, related_name="deliveries")
    subject = models.CharField(max_length=40, blank=True)
    """A source and a kind of alarm. A recipient gets the messages on one subject in order."""
    priority = models.PositiveSmallIntegerField(choices=Priority, default=Priority.LOW)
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
