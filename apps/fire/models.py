from collections.abc import Iterable
from enum import StrEnum

from django.db import models
from django.urls import reverse

from apps.datasets.models import Dataset, Picture, PictureLabel, StoredFile
from apps.jobs.models import Job
from apps.registry.models import ModelVersion
from ml.fire.decisions import Reason, Stage
from ml.fire.examples import Label, Split
from ml.fire.three_way import Domain


def choices(values: Iterable[StrEnum]) -> list[tuple[str, str]]:
    return [(value.value, value.replace("_", " ").capitalize()) for value in values if value]


class Lesson(models.Model):
    """A picture as a version met it: in which split, and with which label."""

    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="lessons")
    picture = models.ForeignKey(Picture, models.CASCADE, related_name="+")
    split = models.CharField(max_length=10, choices=choices(Split))
    label = models.CharField(max_length=8, choices=PictureLabel)

    def __str__(self) -> str:
        return f"{self.picture} in {self.version}"


class Run(models.Model):
    """A model's decisions on the pictures of one set."""

    version = models.ForeignKey(ModelVersion, models.PROTECT, related_name="fire_runs")
    dataset = models.ForeignKey(Dataset, models.PROTECT, related_name="fire_runs")
    job = models.ForeignKey(Job, models.PROTECT, related_name="+")
    test_only = models.BooleanField()
    """Whether it covers just the test split, as the run that ends a training does."""
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.dataset}, by {self.version}"

    def get_absolute_url(self) -> str:
        return reverse("fire:run", args=[self.pk])


class Decision(models.Model):
    """What a model said of a picture. A person's label is on the picture, and is never touched."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="decisions")
    picture = models.ForeignKey(Picture, models.CASCADE, related_name="decisions")
    label = models.CharField(
        max_length=8, choices=[(label.value, PictureLabel(label).label) for label in Label]
    )
    p_fire = models.FloatField()
    domain = models.CharField(max_length=8, choices=choices(Domain))
    decided_by = models.CharField(max_length=12, choices=choices(Stage))
    needs_review = models.BooleanField()
    reason = models.CharField(max_length=40, blank=True, choices=choices(Reason))
    p_first = models.FloatField()
    p_second = models.FloatField(null=True)
    p_opinion = models.FloatField(null=True)
    trained_on = models.BooleanField()
    """Whether the model learnt from this picture, or from a near-duplicate of it."""

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return str(self.picture)

    def get_absolute_url(self) -> str:
        return reverse("fire:decision", args=[self.pk])


class Explanation(models.Model):
    """One picture of what a network saw."""

    decision = models.ForeignKey(Decision, models.CASCADE, related_name="explanations")
    sight = models.CharField(max_length=12)
    image = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["decision", "sight"], name="one_of_each_sight")
        ]

    def __str__(self) -> str:
        return f"{self.sight} of {self.decision}"


class Ablation(models.Model):
    """DualArchClassNet trained without each of its parts in turn."""

    version = models.ForeignKey(ModelVersion, models.PROTECT, related_name="ablations")
    job = models.ForeignKey(Job, models.PROTECT, related_name="+")
    results = models.JSONField()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Ablation of {self.version}"

    def get_absolute_url(self) -> str:
        return f"{self.version.get_absolute_url()}#ablation"
