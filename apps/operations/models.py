import uuid

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models


class Backup(models.Model):
    """Written just before each backup, so that the backup's copy identifies its installation."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    started_at = models.DateTimeField(auto_now_add=True)
    restored = models.BooleanField(default=False)
    """Whether the row was restored, and so describes a backup made by another installation."""

    class Meta:
        db_table = "dashboard_backup"  # existing backups hold it under this name

    def __str__(self) -> str:
        return f"The backup of {self.started_at:%Y-%m-%d %H:%M} UTC"


def _days(name: str) -> "models.PositiveIntegerField[int | None, int | None]":
    validators = [MinValueValidator(1), MaxValueValidator(36_500)]
    return models.PositiveIntegerField(name, null=True, blank=True, validators=validators)


class Retention(models.Model):
    """How many days each kind of history is kept, or None for no limit. There is one row."""

    tags = _days("tags")
    clips = _days("alarm clips")
    deliveries = _days("delivery records")
    jobs = _days("finished jobs")

    def __str__(self) -> str:
        kept = ((field.verbose_name, getattr(self, field.name)) for field in self._meta.fields[1:])
        return ", ".join(
            f"{name} for {f'{days:,} days' if days else 'ever'}" for name, days in kept
        )

    @classmethod
    def current(cls) -> "Retention":
        return cls.objects.first() or cls(pk=1)
