"""Rows that are hidden while they are being written, or being deleted."""

import uuid
from typing import Any, TypeVar

from django.db import models
from django.db.models import Exists, Q

Row = TypeVar("Row", bound=models.Model)


class Staging(models.Model):
    """While this row exists, every row that has its id in `staging` is hidden."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    job_id = models.BigIntegerField(null=True)
    attempt = models.PositiveIntegerField(default=0)
    discarded = models.BooleanField(default=False)
    """Whether its rows are to be deleted, and never shown."""
    started_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["started_at"]

    def __str__(self) -> str:
        return str(self.pk)


class VisibleManager(models.Manager[Row]):
    def get_queryset(self) -> models.QuerySet[Row]:
        # Nearly always there is no staging at all, and then no row has to be looked at.
        return super().get_queryset().exclude(Exists(Staging.objects.all()) & _hidden(self.model))


class Staged(models.Model):
    """A row that can be hidden from `objects`.

    `hidden_with` names a foreign key. The row is also hidden whenever the row it points to is.
    """

    hidden_with = ""
    staging = models.UUIDField(null=True, db_index=True, editable=False)

    objects = VisibleManager()

    class Meta:
        abstract = True


def _hidden(model: Any) -> Q:
    hidden = Q(staging__in=Staging.objects.values("pk")) if issubclass(model, Staged) else Q()
    if name := model.hidden_with:
        owner = model._meta.get_field(name).related_model
        hidden |= Q(**{f"{name}__in": owner._base_manager.filter(_hidden(owner))})
    return hidden
