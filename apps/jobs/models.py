from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone


class Queue(models.TextChoices):
    GPU = "gpu"
    """Training. It uses the CPU where there is no GPU."""
    CPU = "cpu"
    INFER = "infer"
    """Short requests, which never wait behind long work."""


class Status(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded", "Done"
    FAILED = "failed"
    CANCELLED = "cancelled"


ACTIVE = (Status.QUEUED, Status.RUNNING)


class Job(models.Model):
    """A background job. This row holds its whole state: a broker message carries only its id."""

    kind = models.CharField(max_length=64)
    title = models.TextField()
    arguments = models.JSONField(default=dict)
    queue = models.CharField(max_length=8, choices=Queue)
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED, db_index=True)
    attempt = models.PositiveIntegerField(default=0)
    interruptions = models.PositiveIntegerField(default=0)

    stage = models.TextField(blank=True)
    progress = models.FloatField(default=0)
    seconds_left = models.FloatField(null=True)
    losses = models.JSONField(default=dict)
    """For each stage that trains a network: [step, loss] pairs."""
    notices = models.JSONField(default=list)
    error = models.TextField(blank=True)
    result = models.JSONField(default=dict)
    """The ids of what the job made, such as {"version": 3, "run": 7}."""
    result_url = models.TextField(blank=True)

    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True)
    created_at = models.DateTimeField(auto_now_add=True)
    started_at = models.DateTimeField(null=True)
    heard_at = models.DateTimeField(default=timezone.now)
    """While queued, when workers were last notified of it. While running, its last heartbeat."""
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("jobs:job", args=[self.pk])

    @property
    def is_active(self) -> bool:
        return self.status in ACTIVE

    @property
    def can_retry(self) -> bool:
        return self.status in (Status.FAILED, Status.CANCELLED)

    @property
    def seconds_taken(self) -> float | None:
        if self.started_at is None:
            return None
        return ((self.finished_at or timezone.now()) - self.started_at).total_seconds()


class Service(models.Model):
    """A running worker, scheduler or monitor, as it last reported itself."""

    role = models.CharField(max_length=16)
    host = models.CharField(max_length=255)
    pid = models.PositiveIntegerField()
    gpu = models.TextField(blank=True)
    disk_free = models.PositiveBigIntegerField()
    disk_total = models.PositiveBigIntegerField()
    heard_at = models.DateTimeField()

    class Meta:
        ordering = ["host", "role", "gpu"]

    def __str__(self) -> str:
        return f"{self.role} on {self.host}"
