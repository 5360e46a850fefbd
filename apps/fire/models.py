import uuid
from collections.abc import Iterable
from enum import StrEnum
from typing import Any, Self
from urllib.parse import urlencode

from django.db import models
from django.urls import reverse

from apps.accounts.models import User
from apps.datasets.models import (
    CLASSES,
    Dataset,
    Picture,
    PictureLabel,
    StoredFile,
    VisibleManager,
)
from apps.jobs.models import Job
from apps.registry.models import BaseRun, ModelVersion, Runs
from ml.fire.inference import decisions
from ml.fire.inference.decisions import CascadeStage, Reason
from ml.fire.inference.detections import detections_to_json
from ml.fire.inference.review_priority import review_priority
from ml.fire.inference.three_way import Domain
from ml.fire.recipe import FireMethod
from ml.labels import Label


def choices(values: Iterable[StrEnum]) -> list[tuple[str, str]]:
    return [(value.value, value.replace("_", " ").capitalize()) for value in values if value]


class FireRuns(Runs["Run"]):
    pass


RunManager = VisibleManager.from_queryset(FireRuns)


class Run(BaseRun):
    """A model's decisions on the pictures of one set."""

    job = models.ForeignKey(Job, models.PROTECT, null=True, related_name="+")
    test_only = models.BooleanField()
    """Whether it covers just the test split, as the run that ends a training does."""

    objects = RunManager()  # type: ignore[misc]

    def save(self, *args: Any, **kwargs: Any) -> None:
        super().save(*args, **kwargs)
        self.record_model_dataset()

    def record_model_dataset(self) -> None:
        ModelDataset.objects.get_or_create(model=self.version.name, dataset_id=self.dataset_id)

    @property
    def method(self) -> FireMethod:
        return FireMethod(self.version.settings["method"])

    @property
    def grid_url(self) -> str:
        return f"{reverse('fire:grid', args=[self.dataset_id])}?run={self.pk}"

    def matrix_links(self, network: str = "", **filters: object) -> list[list[str]]:
        """The link for each cell of a confusion matrix. `filters` are more of the grid's."""
        start = f"{self.grid_url}&{urlencode({'network': network, **filters}, doseq=True)}"
        return [
            [f"{start}&label={label}&predicted={predicted}" for predicted in CLASSES]
            for label in CLASSES
        ]


class ModelDataset(models.Model):
    """Records that a model has classified a set, so retraining can use labels given there.

    It names the model, not a version, and is kept when the run is deleted.
    """

    model = models.CharField(max_length=100)
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["model", "dataset"], name="met_once")]

    def __str__(self) -> str:
        return f"{self.model} and {self.dataset}"


class PlannedSamples(models.Model):
    """The samples that a retraining's form listed, kept until its job has succeeded."""

    job = models.OneToOneField(Job, models.CASCADE, related_name="+")
    selection = models.JSONField()
    """A `training_samples.Selection`."""

    def __str__(self) -> str:
        return f"The samples for {self.job}"


class Decision(models.Model):
    """A model's decision on a picture. It never changes the picture's label."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="decisions")
    picture = models.ForeignKey(Picture, models.CASCADE, related_name="decisions")
    label = models.CharField(
        max_length=8, choices=[(label.value, PictureLabel(label).label) for label in Label]
    )
    p_fire = models.FloatField()
    domain = models.CharField(max_length=8, choices=choices(Domain))
    decided_by = models.CharField(max_length=12, choices=choices(CascadeStage))
    needs_review = models.BooleanField()
    reason = models.CharField(max_length=40, blank=True, choices=choices(Reason))
    p_first = models.FloatField()
    p_second = models.FloatField(null=True)
    p_opinion = models.FloatField(null=True)
    p_smoke = models.FloatField(null=True)
    smoke = models.BooleanField(null=True)
    """Both are None from a model that knows nothing of smoke."""
    boxes = models.JSONField(default=list)
    """Where the model saw fire and smoke. See `detections_to_json`."""
    trained_on = models.BooleanField()
    """Whether the model learnt from this picture, or from a near-duplicate of this photograph."""
    same_scene = models.BooleanField(default=False)
    """Whether it learnt instead from other pictures of the same fixed camera or video."""
    review_priority = models.FloatField()
    audit = models.BooleanField(default=False)
    """Whether it is a spot check: one of a random sample of confident decisions."""
    embedding_hash = models.BinaryField()
    heat = models.BinaryField()

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["run", "picture"], name="decided_once")]
        indexes = [
            models.Index(fields=["run", "review_priority"]),
            models.Index(fields=["run", "domain", "review_priority"]),
            models.Index(fields=["run", "domain", "picture"]),
            models.Index(fields=["run", "audit", "review_priority"]),
        ]

    def __str__(self) -> str:
        return str(self.picture)

    def get_absolute_url(self) -> str:
        return reverse("fire:decision", args=[self.pk])

    def chances(self, method: FireMethod) -> dict[str, float]:
        """The probability of fire from each part of the model that saw the picture, by its name."""
        found = {name: getattr(self, column) for column, name in method.stage_names.items()}
        return {name: p for name, p in found.items() if p is not None}

    @classmethod
    def of(
        cls,
        picture: Picture,
        decision: decisions.Decision,
        trained_on: bool,
        same_scene: bool = False,
        priority: float | None = None,
    ) -> Self:
        """Build an unsaved row from the model's decision. `priority` is its rank among others."""
        return cls(
            picture=picture,
            label=decision.label,
            decided_by=decision.decided_by,
            trained_on=trained_on,
            same_scene=same_scene,
            review_priority=review_priority(decision) if priority is None else priority,
            smoke=decision.smoke,
            **vars(decision) | {"boxes": detections_to_json(decision.boxes)},
        )


class ReviewLease(models.Model):
    """Reserves a picture for one reviewer for a while, so that two do not label it at once."""

    picture = models.ForeignKey(Picture, models.CASCADE, related_name="+")
    reviewer = models.ForeignKey(User, models.CASCADE, related_name="+")
    until = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["picture", "reviewer"], name="held_once")]

    def __str__(self) -> str:
        return f"{self.picture}, with {self.reviewer}"


class Explanation(models.Model):
    """A heat map or a feature map for one decision."""

    decision = models.ForeignKey(Decision, models.CASCADE, related_name="explanations")
    kind = models.CharField(max_length=12)
    image = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["decision", "kind"], name="one_of_each_kind")
        ]

    def __str__(self) -> str:
        return f"{self.kind} of {self.decision}"


class Ablation(models.Model):
    """DualArchClassNet trained without each of its parts in turn."""

    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="ablations")
    job = models.ForeignKey(Job, models.PROTECT, related_name="+")
    results = models.JSONField()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Ablation of {self.version}"

    def get_absolute_url(self) -> str:
        return f"{self.version.get_absolute_url()}#ablation"


class InferenceRequest(models.Model):
    """One image on its way to an `infer` worker. It lasts as long as its REST request."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="+")
    expires_at = models.DateTimeField()
    result = models.JSONField(null=True)
    image = models.BinaryField()

    def __str__(self) -> str:
        return f"An image for {self.version}"
