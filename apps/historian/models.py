import uuid

from django.db import models

from apps.registry.models import ModelVersion


class Question(models.Model):
    """An image on its way to an `infer` worker. It lasts as long as its request."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="+")
    expires_at = models.DateTimeField()
    answer = models.JSONField(null=True)
    image = models.BinaryField()

    def __str__(self) -> str:
        return f"A question for {self.version}"
