from django.db import models
from django.urls import reverse

from apps.datasets.models import Dataset, StoredFile
from apps.jobs.models import Job


class ModelKind(models.TextChoices):
    BURNER = "burner", "Burner state"
    FIRE = "fire", "Fire detection"


class ModelVersion(models.Model):
    """One training's outcome. Nothing in it changes afterwards."""

    kind = models.CharField(max_length=8, choices=ModelKind)
    name = models.CharField(max_length=100)
    number = models.PositiveIntegerField()
    bundle = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    dataset = models.ForeignKey(Dataset, models.PROTECT, related_name="versions")
    data = models.JSONField()
    """Exactly what it learnt from: files by their hashes, and labels."""
    settings = models.JSONField()
    """Its recipe, with the seed."""
    metrics = models.JSONField()
    details = models.JSONField()
    """What its page shows of its insides."""
    parent = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")
    job = models.ForeignKey(Job, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["kind", "name", "number"], name="numbered")]

    def __str__(self) -> str:
        return f"{self.name} v{self.number}"

    def get_absolute_url(self) -> str:
        return reverse(f"{self.kind}:version", args=[self.pk])
