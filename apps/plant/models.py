from typing import Any
from zoneinfo import ZoneInfo

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone
from tzlocal import get_localzone_name

from apps.plant.keys import new_key
from ml.burner.evaluation.coal_bands import Bands
from ml.burner.view import View


def machine_time_zone() -> str:
    return get_localzone_name() or "UTC"


class Site(models.Model):
    """The plant that this installation serves. There is one."""

    time_zone = models.CharField(max_length=64, default=machine_time_zone)

    def __str__(self) -> str:
        return self.time_zone

    @classmethod
    def current(cls) -> "Site":
        return cls.objects.first() or cls.objects.get_or_create(pk=1)[0]

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)


class Mill(models.Model):
    name = models.CharField(max_length=100, unique=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Burner(models.Model):
    name = models.CharField(max_length=100, unique=True)
    key = models.CharField(max_length=70, unique=True, editable=False)
    mill = models.ForeignKey(Mill, models.PROTECT, null=True, blank=True, related_name="burners")
    unit = models.CharField("coal-rate unit", max_length=16, default="t/h")
    semi_stable_from = models.FloatField("semi-stable from", default=Bands.semi_stable_from)
    stable_from = models.FloatField(default=Bands.stable_from)
    plausible_from = models.FloatField("lowest plausible rate", null=True, blank=True)
    plausible_to = models.FloatField("highest plausible rate", null=True, blank=True)
    stability_threshold = models.PositiveSmallIntegerField(
        "low-stability alarm below",
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(100)],
    )
    """None while the low-stability alarm is off."""
    demo = models.BooleanField(default=False, editable=False)
    out_of_service_until = models.DateTimeField(null=True, editable=False)
    out_of_service_reason = models.CharField(max_length=200, blank=True, editable=False)
    retired_at = models.DateTimeField(null=True, editable=False)
    drawn_view = models.JSONField(default=dict, editable=False)
    """The region and masks that its next training will use."""

    class Meta:
        ordering = ["name"]
        constraints = [
            models.CheckConstraint(
                condition=models.Q(semi_stable_from__lt=models.F("stable_from")),
                name="bands_in_order",
                violation_error_message="The stable band must begin above the semi-stable one.",
            )
        ]

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.key = self.key or new_key(self.name, Burner.objects.all())
        super().save(*args, **kwargs)

    def get_absolute_url(self) -> str:
        return reverse("plant:burner", args=[self.pk])

    @property
    def series(self) -> str:
        """The name under which its history is stored, which is also the prefix of its tags."""
        return f"burner.{self.key}"

    @property
    def is_taken_out_of_service(self) -> bool:
        """Whether a person took it out of service. A stopped coal flow does not count here."""
        return self.out_of_service_until is not None and self.out_of_service_until > timezone.now()

    @property
    def bands(self) -> Bands:
        return Bands(self.semi_stable_from, self.stable_from)

    @property
    def plausible_range(self) -> tuple[float, float]:
        """The coal rates that are believed.

        By default the range comes from the lowest stable rate. It starts just below zero, because a
        stopped feeder's reading drifts.
        """
        return (
            -self.stable_from / 20 if self.plausible_from is None else self.plausible_from,
            5 * self.stable_from if self.plausible_to is None else self.plausible_to,
        )

    @property
    def view(self) -> View:
        return View.from_json(self.drawn_view)
