from typing import Any, Self, TypeVar

from django.db import models
from django.urls import reverse

from apps.accounts.models import User
from apps.datasets.models import (
    SPLITS,
    Dataset,
    Picture,
    PictureLabel,
    Staged,
    StoredFile,
    VisibleManager,
)
from apps.jobs.models import Job
from apps.plant.models import Burner

RunT = TypeVar("RunT", bound="BaseRun")


class ModelKind(models.TextChoices):
    BURNER = "burner", "Burner state"
    FIRE = "fire", "Fire detection"


class Versions(models.QuerySet["ModelVersion"]):
    def listed(self) -> Self:
        """Without the large fields that only a version's own page needs."""
        return self.defer("data", "details")


VersionManager = VisibleManager.from_queryset(Versions)


class VersionName(models.Model):
    """A version's id, name and number. It outlives the version, so a number is never reused."""

    kind = models.CharField(max_length=8, choices=ModelKind)
    name = models.CharField(max_length=100)
    number = models.PositiveIntegerField(null=True)
    """None until the version has been saved completely."""

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["kind", "name", "number"], name="numbered_once")
        ]

    def __str__(self) -> str:
        return f"{self.name} v{self.number}"


class ModelVersion(Staged):
    """The numbered result of one training. It never changes."""

    kind = models.CharField(max_length=8, choices=ModelKind)
    name = models.CharField(max_length=100)
    number = models.PositiveIntegerField()
    bundle = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    dataset = models.ForeignKey(Dataset, models.PROTECT, null=True, related_name="versions")
    origin = models.TextField(blank=True)
    """For an imported version, which has no dataset here: its name where it was exported."""
    data = models.JSONField()
    """A record of its training data: files by their hashes, and labels."""
    settings = models.JSONField()
    """Its recipe, with the seed."""
    metrics = models.JSONField()
    details = models.JSONField()
    """Diagnostics for its page, such as thresholds or the typical frames of each state."""
    parent = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")
    job = models.ForeignKey(Job, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    objects = VersionManager()  # type: ignore[misc]

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.name} v{self.number}"

    def save(self, *args: Any, **kwargs: Any) -> None:
        if self.pk is None:
            number = self.number or None
            self.pk = VersionName.objects.create(kind=self.kind, name=self.name, number=number).pk
        super().save(*args, **kwargs)

    def get_absolute_url(self) -> str:
        return reverse(f"{self.kind}:version", args=[self.pk])

    @property
    def is_ready(self) -> bool:
        """Whether it is the ready model, which is the only fire model that was never scored."""
        return self.kind == ModelKind.FIRE and not self.metrics

    @property
    def can_be_retrained(self) -> bool:
        return self.dataset_id is not None or self.is_ready

    @property
    def burner(self) -> Burner | None:
        return self.dataset.burner if self.dataset else None


class Runs(models.QuerySet[RunT]):
    def listed(self) -> Self:
        return self.select_related("dataset", "version").defer("version__data", "version__details")


class BaseRun(Staged):
    """One version's results on one dataset. `burner` and `fire` each have a kind of run."""

    hidden_with = "version"

    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="%(app_label)s_runs")
    dataset = models.ForeignKey(Dataset, models.PROTECT, related_name="%(app_label)s_runs")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.dataset}, by {self.version}"

    def get_absolute_url(self) -> str:
        return reverse(f"{self._meta.app_label}:run", args=[self.pk])


class FrozenWeights(models.Model):
    """A file of pretrained weights that a version's bundle names. Versions share these files."""

    part_of = "version"

    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="frozen_weights")
    file = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")

    def __str__(self) -> str:
        return f"of {self.version}"  # messages put "the frozen weights" before it


class TrainingSample(models.Model):
    """A picture that a version was trained or tested on, with its split and label at the time."""

    part_of = "version"

    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="training_samples")
    picture = models.ForeignKey(Picture, models.PROTECT, null=True, related_name="+")
    """None for an imported version, whose pictures are elsewhere."""
    sha256 = models.CharField(max_length=64)
    fingerprint = models.BigIntegerField()
    split = models.CharField(max_length=10, choices=SPLITS)
    label = models.CharField(max_length=8, choices=PictureLabel)
    smoke = models.BooleanField(null=True)
    """None if it had no smoke label, or the version's method knows nothing of smoke."""
    embedding_hash = models.BinaryField(null=True)
    p_wrong_label = models.FloatField(default=0)
    """The chance that the label is wrong, estimated from the other pictures."""

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.picture or self.sha256} in {self.version}"


class Aliases(models.QuerySet["Alias"]):
    def listed(self) -> Self:
        large = ("version__data", "version__details")
        return self.select_related("version__dataset").defer(*large)


class Alias(models.Model):
    """The version in production for one view: a burner, a camera, or a group of them."""

    kind = models.CharField(max_length=8, choices=ModelKind)
    name = models.CharField(max_length=100)
    version = models.ForeignKey(ModelVersion, models.PROTECT, related_name="aliases")

    objects = Aliases.as_manager()

    class Meta:
        ordering = ["kind", "name"]
        constraints = [models.UniqueConstraint(fields=["kind", "name"], name="one_alias_a_name")]

    def __str__(self) -> str:
        return f"{self.name}@production"

    def get_absolute_url(self) -> str:
        return reverse("registry:alias", args=[self.pk])


class BurnerAssignment(models.Model):
    """The alias that a burner uses, both for its camera and for uploads that reach its tags."""

    burner = models.OneToOneField(Burner, models.CASCADE, related_name="assignment")
    alias = models.ForeignKey(Alias, models.CASCADE, related_name="assignments")

    def __str__(self) -> str:
        return f"{self.alias} for {self.burner}"


class Promotion(models.Model):
    part_of, named_as = "alias", "the history of {}"

    alias = models.ForeignKey(Alias, models.CASCADE, related_name="history")
    version = models.ForeignKey(ModelVersion, models.PROTECT, related_name="+")
    rollback = models.BooleanField()
    by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        if self.rollback:
            return f"Rolled {self.alias} back to {self.version}"
        return f"Promoted {self.version} to {self.alias}"
