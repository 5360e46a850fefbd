"""How much disk each kind of history will take, if the last week is a guide."""

import shutil
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import fmean
from typing import Any

from django.conf import settings
from django.db.models import BigIntegerField, F, QuerySet, TextField
from django.db.models.functions import Cast, Coalesce, Length
from django.template.defaultfilters import filesizeformat
from django.utils import timezone

from apps.jobs.models import Job
from apps.monitoring.history import blocks
from apps.monitoring.models import Alarm, Camera, Delivery
from apps.operations.cleanup import DAY_S
from apps.operations.models import Retention

YEAR_DAYS, RECENT_DAYS = 365, 7
MAX_SAMPLED = 5000
BLOCK_BYTES = 8950
"""A block of tags fills a little over two of SQLite's pages, and has two index entries."""
ROW_BYTES = 300
"""Roughly what a row and its index entries take, beside its large fields."""


@dataclass(frozen=True)
class Growth:
    name: str
    bytes_a_day: float
    age_days: float
    """For how many days this history has been recorded."""
    kept_days: int | None

    @property
    def growing_days(self) -> float:
        """The days left until retention deletes as much each day as is added."""
        return float("inf") if self.kept_days is None else max(self.kept_days - self.age_days, 0)

    def added_within(self, days: float) -> float:
        return self.bytes_a_day * min(days, self.growing_days)

    @property
    def added_in_a_year(self) -> float:
        return self.added_within(YEAR_DAYS)


@dataclass(frozen=True)
class Forecast:
    kinds: list[Growth]
    free_bytes: int
    """The free space in this machine's data folder."""

    @property
    def full_in_days(self) -> int | None:
        """None if the disk lasts for ten years."""
        days = range(10 * YEAR_DAYS)
        return next((day for day in days if self._added_within(day) >= self.free_bytes), None)

    @property
    def outlook(self) -> str:
        days = self.full_in_days
        lasts = "over ten years" if days is None else f"about {days:,} days"
        return (
            f"The data folder has {filesizeformat(self.free_bytes)} free. At this rate, that lasts "
            f"{lasts}."
        )

    def _added_within(self, days: int) -> float:
        return sum(kind.added_within(days) for kind in self.kinds)


def forecast(kept: Retention) -> Forecast:
    video, still = (
        Coalesce(size, 0, output_field=BigIntegerField())
        for size in (F("clip__stored__size"), Length("still"))
    )
    rates = {
        "tags": _tags(),
        "clips": _recent(Alarm.objects.all(), "raised_at", video + still),
        "deliveries": _recent(Delivery.objects.all(), "created_at", _json_length("message")),
        "jobs": _recent(Job.objects.all(), "created_at", _json_length("losses")),
    }
    kinds = [
        Growth(str(Retention._meta.get_field(name).verbose_name), *rate, getattr(kept, name))  # type: ignore[union-attr]
        for name, rate in rates.items()
    ]
    return Forecast(kinds, shutil.disk_usage(settings.DATA_DIR).free)


def _tags() -> tuple[float, float]:
    """Bytes a day for tags, which is the same for each live camera, and the cameras' mean age."""
    cameras, now = Camera.objects.filter(enabled=True, replay=None), timezone.now()
    added = list(cameras.values_list("dataset__created_at", flat=True))
    ages = [(now - each) / timedelta(1) for each in added]
    return len(ages) * BLOCK_BYTES * DAY_S / blocks.BLOCK_S, fmean(ages or [0])


def _recent(rows: QuerySet[Any], time: str, size: Any) -> tuple[float, float]:
    """Bytes a day, from the latest rows; and the age of the oldest row, in days."""
    now = timezone.now()
    if (oldest := rows.order_by("pk").values_list(time, flat=True).first()) is None:
        return 0, 0
    latest: list[tuple[datetime, int]] = list(
        rows.order_by("-pk").values_list(time, size)[:MAX_SAMPLED]
    )
    since = max(now - timedelta(RECENT_DAYS), latest[-1][0])
    added = sum(ROW_BYTES + size for at, size in latest if at >= since)
    days = (now - since) / timedelta(1)
    days = days if len(latest) == MAX_SAMPLED else max(days, 1)
    return added / days, (now - oldest) / timedelta(1)


def _json_length(field: str) -> Length:
    return Length(Cast(field, TextField()))
