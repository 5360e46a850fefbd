from django.conf import settings
from django.db import models


class Topic(models.TextChoices):
    LABEL = "label", "Labels"
    PROMOTION = "promotion", "Promotions"
    RECORD = "record", "Reprocessing"
    DELETION = "deletion", "Deletions"
    SETTING = "setting", "Settings"
    ALARM = "alarm", "Alarm actions"
    ACCESS = "access", "Users and tokens"


class AuditEntry(models.Model):
    """Who did what. It is plain text, so that it stays readable after its subject is deleted."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    topic = models.CharField(max_length=10, choices=Topic, db_index=True)
    text = models.TextField()
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.text
