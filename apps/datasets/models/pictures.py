"""Pictures, their labels and boxes, and the history of those labels."""

from typing import Any, Self

from django.conf import settings
from django.db import models

from apps.datasets.models.campaigns import LabelSource, Recording
from apps.datasets.models.files import Dataset, StoredFile
from apps.datasets.models.staging import Staged, VisibleManager
from ml.fire.data.examples import Example, ImageRecord
from ml.labels import Label, Split
from ml.readers.boxes import Edges

SPLITS = [(split.value, split.title()) for split in Split]


class PictureLabel(models.TextChoices):
    FIRE = "fire"
    NON_FIRE = "non_fire", "Not fire"
    UNCLEAR = "unclear", "Can't tell"


CLASSES = (PictureLabel.FIRE, PictureLabel.NON_FIRE)
CLASS_NAMES = [label.label for label in CLASSES]


class Picture(Staged):
    """An image, or a sampled frame of a video."""

    LABELS = PictureLabel.choices
    hidden_with = "dataset"

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="pictures")
    path = models.TextField()
    source = models.TextField(blank=True)
    """An image's folder, or a frame's video or camera. People can label a source at once."""
    stored = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    recording = models.ForeignKey(Recording, models.CASCADE, null=True, related_name="pictures")
    offset_s = models.FloatField(null=True)
    taken_at = models.DateTimeField(null=True)
    """For a frame that was kept from a live camera."""
    watched_area = models.JSONField(null=True)
    """That camera's zones and masks at the time, if it had any."""
    fingerprint = models.BigIntegerField()
    group = models.PositiveIntegerField(default=0)
    """Near-duplicates in one set share this number."""
    split = models.CharField(max_length=10, choices=SPLITS, blank=True)
    label = models.CharField(max_length=8, choices=PictureLabel, blank=True)
    """The latest of its `label_history`."""
    labelled_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )
    """None where the label came from a folder or a table."""
    smoke = models.BooleanField(null=True)
    """Whether it shows smoke. None where nobody has said."""
    agreed = models.BooleanField(default=False)
    """Whether its label came from votes. If so, withdrawing a vote can remove the label."""
    disputed = models.BooleanField(default=False)
    """Whether its reviewers disagree, and no engineer has settled the label."""

    class Meta:
        ordering = ["id"]
        # Only one index includes the label, so that labelling a whole folder stays quick.
        indexes = [
            models.Index(fields=["dataset", "group", "offset_s"]),
            models.Index(fields=["dataset", "label", "split"]),
            models.Index(fields=["dataset", "source"]),
            models.Index(fields=["dataset"], condition=models.Q(disputed=True), name="disputed"),
        ]

    def __str__(self) -> str:
        return self.path if self.offset_s is None else f"{self.path} at {self.offset_s:.0f} s"

    def boxes_as_json(self) -> list[dict[str, Any]]:
        return [box.as_json() for box in self.boxes.all()]

    @property
    def record(self) -> ImageRecord:
        return image_record(*(getattr(self, name) for name in RECORD_FIELDS))

    @property
    def example(self) -> Example:
        return Example(path=self.stored.path, **vars(self.record))


RECORD_FIELDS = (
    "stored_id",
    "label",
    "fingerprint",
    "split",
    "recording_id",
    "dataset_id",
    "path",
    "offset_s",
    "taken_at",
    "smoke",
)


def image_record(*values: Any) -> ImageRecord:
    """Build one from a picture's RECORD_FIELDS, which are far quicker to read than whole rows."""
    stored, label, fingerprint, split, recording, dataset, path, offset_s, taken_at, smoke = values
    return ImageRecord(
        key=stored,
        is_fire=label == Label.FIRE,
        smoke=smoke,
        fingerprint=fingerprint,
        split=Split(split) if split else None,
        video=str(recording or ""),
        camera=str(dataset) if taken_at else "",
        image_set=dataset,
        name=path,
        offset_s=offset_s,
        taken_at=taken_at,
    )


class BoxLabel(models.TextChoices):
    FIRE = "fire"
    SMOKE = "smoke"


class Boxes(models.QuerySet["Box"]):
    def contradicted(self) -> Self:
        """Fire boxes on a picture that is not fire, and smoke boxes on one not labelled smoke."""
        no_fire = models.Q(label=BoxLabel.FIRE, picture__label=PictureLabel.NON_FIRE)
        no_smoke = models.Q(label=BoxLabel.SMOKE) & ~models.Q(picture__smoke=True)
        return self.filter(no_fire | no_smoke)


BoxManager = VisibleManager.from_queryset(Boxes)


class Box(Staged):
    """A rectangle around fire or smoke. Its edges are fractions of the upright picture.

    These are a picture's current boxes. Those that people replaced are in its `annotation_history`.
    """

    picture = models.ForeignKey(Picture, models.CASCADE, related_name="boxes")
    label = models.CharField(max_length=8, choices=BoxLabel)
    left = models.FloatField()
    top = models.FloatField()
    right = models.FloatField()
    bottom = models.FloatField()

    objects = BoxManager()  # type: ignore[misc]

    class Meta:
        ordering = ["id"]
        verbose_name_plural = "boxes"

    def __str__(self) -> str:
        return f"{self.picture}: {self.label}"

    @property
    def edges(self) -> Edges:
        return Edges(self.left, self.top, self.right, self.bottom)

    def as_json(self) -> dict[str, Any]:
        return {"label": self.label, **self.edges._asdict()}


class AnnotationKind(models.TextChoices):
    SMOKE = "smoke"
    BOXES = "boxes"


class AnnotationChanges(models.QuerySet["AnnotationChange"]):
    def standing(self) -> Self:
        return self.filter(undone=False)

    def pictures(self, kind: AnnotationKind) -> "models.QuerySet[Any]":
        """The ids of the pictures whose smoke label, or whose boxes, a person has set."""
        return self.standing().filter(kind=kind).order_by().values_list("picture", flat=True)


class AnnotationChange(models.Model):
    """A person's change to a picture's smoke label or boxes. No import overwrites it."""

    picture = models.ForeignKey(Picture, models.CASCADE, related_name="annotation_history")
    kind = models.CharField(max_length=8, choices=AnnotationKind)
    value = models.JSONField(null=True)
    """The new `Picture.smoke`, or each of the picture's boxes as `Box.as_json` gives it."""
    replaced = models.JSONField(null=True)
    batch = models.UUIDField(null=True, db_index=True)
    """Shared with the label changes and the votes of the same answer."""
    undone = models.BooleanField(default=False)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    objects = AnnotationChanges.as_manager()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.picture}: {self.kind}"


class LabelChange(Staged):
    picture = models.ForeignKey(Picture, models.CASCADE, related_name="label_history")
    label = models.CharField(max_length=8, choices=PictureLabel, blank=True)
    replaced = models.CharField(max_length=8, choices=PictureLabel, blank=True)
    replaced_author = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )
    batch = models.UUIDField(null=True, db_index=True)
    """The changes of one key press share this, and are undone together."""
    undone = models.BooleanField(default=False)
    source = models.CharField(max_length=8, choices=LabelSource)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.picture}: {self.label or 'no label'}"


class Votes(models.QuerySet["Vote"]):
    def standing(self) -> Self:
        return self.filter(withdrawn_by=None)

    def open(self) -> Self:
        return self.standing().filter(settled_by=None)


class Vote(models.Model):
    """One reviewer's answer under double review."""

    picture = models.ForeignKey(Picture, models.CASCADE, related_name="votes")
    reviewer = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    label = models.CharField(max_length=8, choices=PictureLabel)
    batch = models.UUIDField(db_index=True)
    withdrawn_by = models.UUIDField(null=True, db_index=True)
    """The batch that replaced or removed this vote, or its own batch if it was undone."""
    settled_by = models.UUIDField(null=True, db_index=True)
    """The batch that labelled the picture in place of the votes. Undoing it reopens them."""
    in_first_pair = models.BooleanField(default=False)
    """Whether it is one of its picture's first two independent votes, which agreement counts."""
    created_at = models.DateTimeField(auto_now_add=True)

    objects = Votes.as_manager()

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(
                fields=["picture", "reviewer"],
                condition=models.Q(withdrawn_by=None),
                name="one_vote_a_reviewer",
            )
        ]

    def __str__(self) -> str:
        return f"{self.reviewer}: {self.get_label_display()}"
