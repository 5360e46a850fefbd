"""Recordings, their logs, and the labels of their spans."""

import math
from datetime import UTC, datetime, timedelta

from django.conf import settings
from django.db import models
from django.utils import timezone

from apps.datasets.models.files import Dataset, StoredFile
from apps.datasets.models.staging import Staged
from ml.labels import FLAME_STATES, UNLABELLED
from ml.readers.log.options import LogOptions
from ml.readers.start_time import start_in_name
from ml.readers.video import Video


class Recording(Staged):
    hidden_with = "dataset"

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="recordings")
    name = models.TextField()
    stored = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    start = models.DateTimeField(null=True)
    start_corrected = models.BooleanField(default=False)
    """Whether a person entered or confirmed the start."""
    duration_s = models.FloatField()
    frames = models.PositiveIntegerField()
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    damaged = models.BooleanField(default=False)
    assumed_rate = models.FloatField(null=True)
    """The frames a second that were assumed for a file with no time stamps."""
    frame_rate = models.FloatField(null=True)
    """The true frames a second of such a file, if a person has entered it."""
    replay_of = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    replay_offset_s = models.FloatField(null=True)
    """For a clip that was kept from a replay: where it begins in the recording that was played."""
    added_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = [models.F("start").asc(nulls_last=True), "id"]
        indexes = [models.Index(fields=["dataset", "start"], name="recordings_by_start")]

    def __str__(self) -> str:
        return self.name

    @property
    def file_name(self) -> str:
        return self.name.rpartition("/")[2]

    @property
    def end(self) -> datetime | None:
        return self.start and self.start + timedelta(seconds=self.duration_s)

    @property
    def start_in_future(self) -> bool:
        """Whether its start must be wrong, because it would have ended after it was added."""
        return self.end is not None and self.end > self.added_at

    @property
    def start_is_trusted(self) -> bool:
        """A start from inside the file is not, because it is often the time of an export."""
        named = start_in_name(self.name, UTC, self.dataset.name_pattern) is not None
        return self.start is not None and (named or self.start_corrected or self.dataset.kept_live)

    @property
    def time_scale(self) -> float:
        return self.assumed_rate / self.frame_rate if self.assumed_rate and self.frame_rate else 1.0

    @property
    def video(self) -> Video:
        return Video(self.stored.path, self.time_scale)

    @property
    def seconds(self) -> int:
        return math.ceil(self.duration_s)


class CoalLog(Staged):
    hidden_with = "dataset"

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
    """Why the log cannot be used yet, such as ambiguous dates. Empty if it can."""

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


class SpanLabel(Staged):
    """A label for a span of a recording. Where two overlap, the later one counts."""

    hidden_with = "recording"

    recording = models.ForeignKey(Recording, models.CASCADE, related_name="span_labels")
    start_s = models.FloatField()
    end_s = models.FloatField()
    state = models.SmallIntegerField(
        choices=[*((state.value, state.label) for state in FLAME_STATES), (UNLABELLED, "No label")]
    )
    source = models.CharField(max_length=8, choices=LabelSource)
    table = models.ForeignKey("TableFile", models.SET_NULL, null=True, related_name="span_labels")
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.get_state_display()} from {self.start_s:g} s to {self.end_s:g} s"
