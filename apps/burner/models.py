import io
import zlib
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from django.conf import settings
from django.db import models
from django.urls import reverse
from numpy.typing import NDArray

from apps.datasets.footage import all_recordings
from apps.datasets.models import Dataset, Recording, StoredFile, VisibleManager
from apps.jobs.models import Job
from apps.registry.models import BaseRun, ModelVersion, Runs
from ml.burner.evaluation.ground_truth import NO_REFERENCE
from ml.burner.states.decoding import Decoding
from ml.burner.states.predictions import MISSING
from ml.labels import FLAME_STATES, State

BLOCK_S = 3600
BLOCKS_PER_FETCH = 64
ZLIB_START = b"\x78"
"""Neither a state's number nor NumPy's format begins with this byte."""
FLAME_STATE_CHOICES = [(state.value, state.label) for state in FLAME_STATES]


class BurnerRuns(Runs["Run"]):
    def live(self) -> Self:
        """The runs that were decided without hindsight."""
        return self.exclude(decoding=Decoding.HINDSIGHT)


RunManager = VisibleManager.from_queryset(BurnerRuns)


class Run(BaseRun):
    """A model's timeline of one campaign."""

    job = models.ForeignKey(Job, models.PROTECT, related_name="+")
    decoding = models.CharField(max_length=10, choices=[(d.value, d.label) for d in Decoding])
    window_s = models.PositiveSmallIntegerField()
    partial = models.BooleanField(default=False)
    """Whether a training made it from only those recordings of a campaign that it learnt from."""
    seconds = models.JSONField()
    """The number of seconds in each state."""
    trained_on_s = models.PositiveIntegerField()
    """How many of its seconds the model was trained on."""
    lag_s = models.IntegerField()
    bands = models.JSONField()
    """The burner's coal-rate bands and their unit, as they were when the run was last scored."""
    scores = models.JSONField()
    """Call `current_scores.update_scores` before showing them."""
    publication_note = models.TextField(blank=True)
    """For a classification, whether its states went to the tags, and why not."""
    reference_digest = models.CharField(max_length=16, blank=True)
    """A hash of the logs, bands, lag and starts that its blocks' `reference` was made from."""
    labels_digest = models.CharField(max_length=16, blank=True)
    """A hash of the people's labels that `scores` counts."""

    scoring_job: Job | None = None
    """Set by `update_scores` when the scores are out of date, and a job will replace them."""

    objects = RunManager()  # type: ignore[misc]

    def matrix_links(self, compared: Sequence["Run"] = ()) -> list[list[str]]:
        """The link for each cell of its confusion matrix."""
        return matrix_links(reverse("burner:cell", args=[self.pk]), [run.pk for run in compared])

    @property
    def recordings(self) -> models.QuerySet[Recording]:
        """The recordings that it covers. The campaign may have gained others since."""
        return all_recordings().filter(pk__in=self.blocks.values("recording"))


def matrix_links(page: str, compared: Sequence[int] = ()) -> list[list[str]]:
    more = "".join(f"&compared={run}" for run in compared)
    return [
        [
            f"{page}?label={label.value}&predicted={predicted.value}{more}"
            for predicted in FLAME_STATES
        ]
        for label in FLAME_STATES
    ]


class StateBlock(models.Model):
    """Up to an hour of one recording's seconds, as arrays in NumPy's self-describing format.

    If most of them have no frame, `lanes`, `predictions` and `reference` are compressed with zlib.
    """

    part_of = "run"

    run = models.ForeignKey(Run, models.CASCADE, related_name="blocks")
    recording = models.ForeignKey(Recording, models.PROTECT, related_name="+")
    offset_s = models.PositiveIntegerField()
    length_s = models.PositiveIntegerField()
    minutes = models.BinaryField()
    """See `block_summaries`, for this and `lanes`."""
    lanes = models.BinaryField()
    """With `minutes`, it lets a month be drawn without reading the large arrays."""
    predictions = models.BinaryField()
    reference = models.BinaryField()
    """The coal rate and what follows from it. See `GroundTruth.reference`."""

    class Meta:
        ordering = ["id"]
        # These columns are stored after the arrays, which SQLite would otherwise read through.
        indexes = [models.Index(fields=["run", "recording", "offset_s", "length_s"])]

    def __str__(self) -> str:
        return str(self.run)


def pack(array: NDArray[Any]) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()


def unpack(data: bytes | memoryview) -> NDArray[np.void]:
    """A block's `predictions` or `reference`. Fields that its release did not store are unknown."""
    stored: NDArray[np.void] = np.load(io.BytesIO(decompressed(data)), allow_pickle=False)
    names = list(stored.dtype.names or ())
    unknown = MISSING if "state" in names else NO_REFERENCE
    if stored.dtype == unknown.dtype:
        return stored
    whole = np.full(len(stored), unknown)
    whole[names] = stored
    return whole


def decompressed(data: bytes | memoryview) -> bytes | memoryview:
    return zlib.decompress(data) if bytes(data[:1]) == ZLIB_START else data


class Episode(models.Model):
    """An unbroken stretch of one state."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="episodes")
    recording = models.ForeignKey(Recording, models.CASCADE, related_name="+")
    state = models.SmallIntegerField(choices=[(state.value, state.label) for state in State])
    start_s = models.PositiveIntegerField()
    end_s = models.PositiveIntegerField()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.get_state_display()} from {self.start_s} s to {self.end_s} s"


class ReviewSpan(models.Model):
    """A few seconds that a person should look at, because the model may be wrong about them."""

    run = models.ForeignKey(Run, models.CASCADE, null=True, related_name="review_spans")
    """None for a clip from a live camera."""
    recording = models.ForeignKey(Recording, models.CASCADE, related_name="review_spans")
    start_s = models.PositiveIntegerField()
    end_s = models.PositiveIntegerField()
    state = models.SmallIntegerField(choices=FLAME_STATE_CHOICES)
    log_state = models.SmallIntegerField(choices=FLAME_STATE_CHOICES, null=True)
    priority = models.PositiveIntegerField()
    """The lowest is asked first."""
    answered = models.BooleanField(default=False)
    """Whether any of it has a person's label, or is an `UnclearSpan`."""

    class Meta:
        ordering = ["priority", "id"]
        indexes = [
            models.Index(fields=["run"], condition=models.Q(answered=False), name="unanswered")
        ]

    def __str__(self) -> str:
        return f"{self.recording} from {self.start_s} s to {self.end_s} s"

    @property
    def length_s(self) -> int:
        return self.end_s - self.start_s


class UnclearSpan(models.Model):
    """A span whose state a reviewer could not tell. It is no label, but is not asked again."""

    recording = models.ForeignKey(Recording, models.CASCADE, related_name="+")
    start_s = models.PositiveIntegerField()
    end_s = models.PositiveIntegerField()
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")

    def __str__(self) -> str:
        return f"{self.recording} from {self.start_s} s to {self.end_s} s"


class PendingPublication(models.Model):
    """A run, or one recording of it, whose states are waiting to be written to the tags."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    recording = models.ForeignKey(Recording, models.CASCADE, null=True, related_name="+")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return str(self.run)


class NameCheck(models.Model):
    """A person's confirmation that a version's states have the right names."""

    version = models.OneToOneField(ModelVersion, models.CASCADE, related_name="name_check")
    checked_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True)
    checked_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"The names of {self.version}"


class RegionSuggestion(models.Model):
    """A region found in a campaign's video. It has no effect until a person accepts it."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="region_suggestions")
    region = models.JSONField(null=True)
    """The fields of a Box. None if no flame was found."""
    sampled_s = models.PositiveIntegerField()
    """How many seconds of the video were looked at."""
    with_coal_rate = models.BooleanField()
    """Whether a log gave the coal rate for any of them."""
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"The region suggested for {self.dataset}"

    def get_absolute_url(self) -> str:
        return f"{self.dataset.get_absolute_url()}#region"


class StudyKind(models.TextChoices):
    METHODS = "methods", "Comparison of methods"
    LATENT_SIZES = "latent_sizes", "Latent-size study"


class Study(models.Model):
    kind = models.CharField(max_length=12, choices=StudyKind)
    dataset = models.ForeignKey(Dataset, models.PROTECT, related_name="studies")
    test_dataset = models.ForeignKey(Dataset, models.PROTECT, null=True, related_name="+")
    job = models.ForeignKey(Job, models.PROTECT, related_name="+")
    recipe = models.JSONField()
    results = models.JSONField()
    sheet = models.ForeignKey(StoredFile, models.PROTECT, null=True, related_name="+")
    """For latent sizes: a row of originals, and under it a row of reconstructions for each size."""
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} on {self.dataset}"

    def get_absolute_url(self) -> str:
        return reverse("burner:study", args=[self.pk])
