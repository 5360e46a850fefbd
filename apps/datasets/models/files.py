"""Stored files, and the datasets that they are uploaded to."""

import shutil
import tempfile
import uuid
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import models
from django.urls import reverse

from apps.datasets.models.staging import Staged, VisibleManager
from apps.jobs.models import Job
from apps.plant.models import Burner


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
        """A local path to the content. A file in S3 is first downloaded to the cache."""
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


class Dataset(Staged):
    """A burner's videos with their logs, or a set of pictures."""

    kind = models.CharField(max_length=8, choices=DatasetKind)
    name = models.CharField(max_length=200)
    burner = models.ForeignKey(Burner, models.PROTECT, null=True, related_name="campaigns")
    burner_confirmed = models.BooleanField(default=True)
    """False if a command assumed its model's burner, until a person confirms that."""
    simulated = models.BooleanField(default=False)
    kept_live = models.BooleanField(default=False)
    """Whether it holds frames or clips saved from a live camera, rather than uploads."""
    test_only = models.BooleanField(default=False)
    """Whether no model may learn from it."""
    lag_s = models.IntegerField(null=True)
    """For a campaign: the flame's lag behind its logs, if a person has given it."""
    automatic_split = models.BooleanField(default=False)
    """Whether a training chose its test split, which may then grow. Otherwise it is the user's."""
    double_review = models.BooleanField(default=False)
    """Whether a picture's label needs two people to agree."""
    name_pattern = models.CharField(max_length=200, blank=True)
    """How its recorder writes a start time into a file's name, if a person has said so."""
    name_encoding = models.CharField(max_length=40, blank=True)
    """The encoding of the names in its archives, if a person has said so."""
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

    @property
    def takes_folder_labels(self) -> bool:
        """Nobody has sorted a camera's frames, and double review needs two people's votes."""
        return not (self.kept_live or self.double_review)


class Upload(models.Model):
    """An uploaded file. It stays in the incoming folder until an import stores it."""

    hidden_with = "dataset"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="uploads")
    name = models.TextField()
    size = models.PositiveBigIntegerField()
    metadata = models.TextField(blank=True)
    """The Upload-Metadata header that a tus client sent."""
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True)
    complete = models.BooleanField(default=False)
    stored = models.ForeignKey(StoredFile, models.PROTECT, null=True, related_name="uploads")
    imported = models.BooleanField(default=False)
    import_staging = models.UUIDField(null=True)
    """The staging id of the latest import that read it, so one query can mark them imported."""

    objects = VisibleManager()

    def __str__(self) -> str:
        return self.name

    @property
    def incoming(self) -> Path:
        return Path(settings.INCOMING_DIR, f"{self.pk}.upload")

    @property
    def lock(self) -> Path:
        return self.incoming.with_suffix(".lock")

    @property
    def received(self) -> int:
        """Bytes received. Read from the file's size, so that it is right even after a crash."""
        if self.complete:
            return self.size
        return self.incoming.stat().st_size if self.incoming.exists() else 0

    def remove_incoming(self) -> None:
        for path in (self.incoming, self.lock):
            path.unlink(missing_ok=True)


class SkippedFile(Staged):
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="skipped")
    path = models.TextField()
    reason = models.TextField()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"
