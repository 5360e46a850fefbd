import math
import shutil
import tempfile
import uuid
from datetime import datetime, timedelta
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import models
from django.urls import reverse

from apps.jobs.models import Job
from apps.plant.models import Burner
from ml.burner.states import FLAME_STATES, UNLABELLED
from ml.fire.examples import Example, Split
from ml.readers.log.options import LogOptions
from ml.readers.video import Video


class StoredFile(models.Model):
    """Content that never changes, kept once under its hash."""

    sha256 = models.CharField(primary_key=True, max_length=64)
    size = models.PositiveBigIntegerField()
    file = models.FileField(max_length=200)
    stored_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.sha256

    @property
    def path(self) -> Path:
        """On this machine. A file in S3 is fetched into the cache the first time."""
        if not settings.REMOTE_FILES:
            return Path(self.file.path)
        if not self.cached.exists():
            self.cached.parent.mkdir(exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self.cached.parent) as scratch:
                with self.open() as source, Path(scratch, "file").open("wb") as copy:
                    shutil.copyfileobj(source, copy, 2**20)
                Path(scratch, "file").replace(self.cached)
        return self.cached

    @property
    def cached(self) -> Path:
        return Path(settings.CACHE_DIR, "files", self.sha256)

    def open(self) -> IO[bytes]:
        return default_storage.open(str(self.file))


class DatasetKind(models.TextChoices):
    CAMPAIGN = "campaign", "Burner campaign"
    IMAGES = "images", "Image set"


class Dataset(models.Model):
    """A burner's videos with their logs, or a set of pictures."""

    kind = models.CharField(max_length=8, choices=DatasetKind)
    name = models.CharField(max_length=200)
    burner = models.ForeignKey(Burner, models.PROTECT, null=True, related_name="campaigns")
    simulated = models.BooleanField(default=False)
    kept_live = models.BooleanField(default=False)
    """Whether it holds what a camera kept, and not what a person uploaded."""
    test_only = models.BooleanField(default=False)
    """Whether no model may learn from it."""
    double_review = models.BooleanField(default=False)
    """Whether a picture's label needs two people to agree."""
    import_job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        page = "burner:campaign" if self.kind == DatasetKind.CAMPAIGN else "fire:image-set"
        return reverse(page, args=[self.pk])


class Upload(models.Model):
    """A file as its owner gave it. Until an import stores it, it lies in the incoming folder."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="uploads")
    name = models.TextField()
    size = models.PositiveBigIntegerField()
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True)
    complete = models.BooleanField(default=False)
    stored = models.ForeignKey(StoredFile, models.PROTECT, null=True, related_name="uploads")
    imported = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.name

    @property
    def incoming(self) -> Path:
        return Path(settings.DATA_DIR, "incoming", f"{self.pk}.upload")

    @property
    def received(self) -> int:
        """The file on disk is the record, so that a crash cannot set the two apart."""
        if self.complete:
            return self.size
        return self.incoming.stat().st_size if self.incoming.exists() else 0


class SkippedFile(models.Model):
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="skipped")
    path = models.TextField()
    reason = models.TextField()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"


class Recording(models.Model):
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="recordings")
    name = models.TextField()
    stored = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    start = models.DateTimeField(null=True)
    duration_s = models.FloatField()
    frames = models.PositiveIntegerField()
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    damaged = models.BooleanField(default=False)
    assumed_rate = models.FloatField(null=True)
    """The frames a second that timed a file with no time stamps."""
    frame_rate = models.FloatField(null=True)
    """The right figure for that, where a person has given one."""

    class Meta:
        ordering = [models.F("start").asc(nulls_last=True), "id"]

    def __str__(self) -> str:
        return self.name

    @property
    def file_name(self) -> str:
        return self.name.rpartition("/")[2]

    @property
    def end(self) -> datetime | None:
        return self.start and self.start + timedelta(seconds=self.duration_s)

    @property
    def stretch(self) -> float:
        return self.assumed_rate / self.frame_rate if self.assumed_rate and self.frame_rate else 1.0

    @property
    def video(self) -> Video:
        return Video(self.stored.path, self.stretch)

    @property
    def seconds(self) -> int:
        return math.ceil(self.duration_s)


class CoalLog(models.Model):
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="logs")
    name = models.TextField()
    stored = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    tag = models.TextField(blank=True)
    settings = models.JSONField(default=dict)
    """The fields of LogOptions."""
    tags = models.JSONField(default=list)
    summary = models.JSONField(default=dict)
    outline = models.JSONField(default=list)
    problem = models.TextField(blank=True)
    """What must be answered or put right before the log can be used."""

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name

    @property
    def options(self) -> LogOptions:
        return LogOptions(**self.settings)


class LabelSource(models.TextChoices):
    FOLDER = "folder"
    TABLE = "table"
    PERSON = "person"
    UNDO = "undo"


class SpanLabel(models.Model):
    """A state given to a stretch of a recording. Rows are only added: the latest one counts."""

    recording = models.ForeignKey(Recording, models.CASCADE, related_name="span_labels")
    start_s = models.FloatField()
    end_s = models.FloatField()
    state = models.SmallIntegerField(
        choices=[*((state.value, state.label) for state in FLAME_STATES), (UNLABELLED, "No label")]
    )
    source = models.CharField(max_length=8, choices=LabelSource)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.get_state_display()} from {self.start_s:g} s to {self.end_s:g} s"


SPLITS = [(split.value, split.title()) for split in Split]


class PictureLabel(models.TextChoices):
    FIRE = "fire"
    NON_FIRE = "non_fire", "Not fire"
    UNCLEAR = "unclear", "Can't tell"


CLASSES = (PictureLabel.FIRE, PictureLabel.NON_FIRE)
CLASS_NAMES = [label.label for label in CLASSES]


class Picture(models.Model):
    """An image, or a sampled frame of a video."""

    LABELS = PictureLabel.choices

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="pictures")
    path = models.TextField()
    source = models.TextField(blank=True)
    """What a person would label all at once: an image's folder, or a frame's video or camera."""
    stored = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    recording = models.ForeignKey(Recording, models.CASCADE, null=True, related_name="pictures")
    offset_s = models.FloatField(null=True)
    taken_at = models.DateTimeField(null=True)
    """For a frame that was kept from a live camera."""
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
    agreed = models.BooleanField(default=False)
    """Its label stands on votes alone, and falls with them."""
    disputed = models.BooleanField(default=False)
    """Its reviewers differ, and no engineer has settled it."""

    class Meta:
        ordering = ["id"]
        indexes = [
            models.Index(fields=["dataset", "group", "offset_s", "label"]),
            models.Index(fields=["dataset", "label", "split"]),
            models.Index(fields=["dataset", "source", "label"]),
            models.Index(fields=["dataset"], condition=models.Q(disputed=True), name="disputed"),
        ]

    def __str__(self) -> str:
        return self.path if self.offset_s is None else f"{self.path} at {self.offset_s:.0f} s"

    @property
    def example(self) -> Example:
        return Example(
            path=self.stored.path,
            key=self.stored_id,
            is_fire=self.label == PictureLabel.FIRE,
            fingerprint=self.fingerprint,
            split=Split(self.split) if self.split else None,
            video=str(self.recording_id or ""),
        )


class LabelChange(models.Model):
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


class Vote(models.Model):
    """One reviewer's answer under double review."""

    picture = models.ForeignKey(Picture, models.CASCADE, related_name="votes")
    reviewer = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    label = models.CharField(max_length=8, choices=PictureLabel)
    batch = models.UUIDField(db_index=True)
    withdrawn_by = models.UUIDField(null=True, db_index=True)
    settled_by = models.UUIDField(null=True, db_index=True)
    """The batches that replaced this vote, and that ruled on it. Undoing one reopens it."""
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.reviewer}: {self.get_label_display()}"
