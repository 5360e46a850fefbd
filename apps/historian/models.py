import uuid

from django.db import models

from apps.registry.models import ModelVersion


class Publication(models.Model):
    """Which run's states stand in a burner's tags for an uploaded recording.

    It has no foreign keys, so that it outlives them, and their values can be withdrawn.
    """

    recording_id = models.BigIntegerField(primary_key=True)
    run_id = models.BigIntegerField()
    series = models.CharField(max_length=80)
    start_s = models.BigIntegerField()
    seconds = models.PositiveIntegerField()

    def __str__(self) -> str:
        return f"Run {self.run_id} in {self.series}"


class Question(models.Model):
    """An image on its way to an `infer` worker. It lasts as long as its request."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="+")
    expires_at = models.DateTimeField()
    answer = models.JSONField(null=True)
    image = models.BinaryField()

    def __str__(self) -> str:
        return f"A question for {self.version}"
