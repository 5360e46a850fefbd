"""Logs and tables of labels as files: how each was read, and the choices that people made."""

from django.db import models
from django.urls import reverse

from apps.datasets.models.files import Dataset, DatasetKind, StoredFile
from apps.datasets.models.staging import Staged
from apps.plant.models import Burner
from ml.readers.mapping import TableMapping

TIME_SETTINGS = ("time_zone", "date_order")


class TableFile(Staged):
    hidden_with = "dataset"

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="tables")
    name = models.TextField()
    stored = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    log = models.OneToOneField("CoalLog", models.SET_NULL, null=True, related_name="table")
    holds_labels = models.BooleanField(default=False)
    mapping = models.JSONField(default=dict)
    """The fields of TableMapping that a person chose."""
    class_meanings = models.JSONField(default=dict)
    """The meanings that a list of classes gave, which stay when a person's choices are dropped."""
    remembered_from = models.TextField(blank=True)
    """The name of the earlier file that the choices were made for, if it was not this one."""
    remembered_answers = models.JSONField(default=dict)
    """A date order, a decimal mark and a unit, each used only if this file is in doubt too."""
    time_settings = models.JSONField(default=dict)
    """For labels with dates: the time zone and the date order, as fields of LogOptions."""
    preview = models.JSONField(default=dict)
    problem = models.TextField(blank=True)
    """What a person must decide or correct before all of it can be used."""
    read_for_unit = models.CharField(max_length=16, null=True)  # noqa: DJ001 - a unit can be empty
    """The burner's unit when the log was read. If they differ, the log is read again."""

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("datasets:table", args=[self.pk])

    @property
    def table_mapping(self) -> TableMapping:
        return TableMapping(**self.mapping)


class RememberedMapping(models.Model):
    """The choices for the next table with these headings. They outlast their own dataset."""

    kind = models.CharField(max_length=8, choices=DatasetKind)
    headings = models.JSONField()
    burner = models.ForeignKey(Burner, models.CASCADE, null=True, related_name="+")
    file_name = models.TextField()
    mapping = models.JSONField()
    tag = models.TextField(blank=True)
    stated_unit = models.TextField(blank=True)
    """The unit that the file gave to the tag, which the mapping's unit replaced."""
    log_settings = models.JSONField(default=dict)
    """The fields of LogOptions that differ from their defaults."""

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.file_name
