"""The alarm summary: what is active or unacknowledged, and what is suppressed."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, IntegerField, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone
from django.utils.functional import cached_property

from apps.jobs.heartbeat import running_services
from apps.monitoring.alarms.delays import DEFAULTS
from apps.monitoring.alarms.out_of_service import OutOfService, burners_out_of_service
from apps.monitoring.models import (
    IN_USE,
    Alarm,
    AlarmKind,
    Camera,
    Destination,
    Shelf,
    Source,
)

MAX_COUNTED = 999
"""A row counts its repeats only up to here, so that a long backlog does not slow the page."""
CLEARED_SHOWN = 5
SOURCES = ("camera", "destination")
SAME_SOURCE = Q(camera=OuterRef("camera")) | Q(destination=OuterRef("destination"))
LARGE_FIELDS = ("still", "camera__test_picture")


class RowCount(Subquery):
    template = "(SELECT count(*) FROM (%(subquery)s) counted)"
    output_field = IntegerField()


@dataclass(frozen=True)
class Row:
    """The latest alarm of one kind on one source, with a count of the unacknowledged ones."""

    alarm: Alarm
    unacknowledged: int

    @property
    def is_active(self) -> bool:
        return self.alarm.cleared_at is None

    @property
    def count(self) -> int:
        return self.unacknowledged + self.alarm.acknowledged

    @property
    def times(self) -> str:
        return f"over {MAX_COUNTED:,}" if self.count > MAX_COUNTED else f"{self.count:,}"


class Summary:
    """Each property queries the database only when a page first uses it."""

    @cached_property
    def rows(self) -> list[Row]:
        """The alarms that are active or unacknowledged, and not shelved. Active ones come first."""
        active = Alarm.all_active().values_list("pk", flat=True)
        latest = _latest(Camera, list(DEFAULTS)) + _latest(Destination, [AlarmKind.NOT_DELIVERED])
        if not (found := {*active, *latest}):
            return []
        shelves = Shelf.objects.filter(SAME_SOURCE, kind=OuterRef("kind"), until__gt=timezone.now())
        of_camera, of_destination = (
            RowCount(_unacknowledged(source, OuterRef(source), OuterRef("kind"))[: MAX_COUNTED + 1])
            for source in SOURCES
        )
        alarms = listed().filter(pk__in=found).exclude(Exists(shelves))
        rows: dict[tuple[Source, str], Row] = {}
        for alarm in sorted(
            alarms.annotate(unacknowledged=of_camera + of_destination),
            key=lambda each: (each.cleared_at is not None, each.priority, -each.pk),
        ):
            rows.setdefault((alarm.source, alarm.kind), Row(alarm, alarm.unacknowledged))
        return list(rows.values())

    @cached_property
    def short_list_rows(self) -> list[Row]:
        """The rows for a short list: every active alarm, and the first few that have cleared."""
        return self.rows[: sum(row.is_active for row in self.rows) + CLEARED_SHOWN]

    @property
    def rows_left_out(self) -> int:
        return len(self.rows) - len(self.short_list_rows)

    @cached_property
    def active_by_kind(self) -> list[list[Alarm]]:
        """The active alarms, grouped by kind so that a flood of one kind cannot hide another."""
        kinds: dict[str, list[Alarm]] = {}
        for alarm in (row.alarm for row in self.rows if row.is_active):
            kinds.setdefault(alarm.kind, []).append(alarm)
        return list(kinds.values())

    @cached_property
    def should_sound(self) -> bool:
        return any(row.is_active and not row.alarm.acknowledged for row in self.rows)

    @cached_property
    def shelves(self) -> list[Shelf]:
        uncleared = Alarm.objects.filter(cleared_at=None, kind=OuterRef("kind"))
        of_camera, of_destination = (
            Exists(uncleared.filter(**{source: OuterRef(source)})) for source in SOURCES
        )
        shelves = Shelf.objects.filter(until__gt=timezone.now()).select_related(*SOURCES)
        return list(shelves.annotate(active=of_camera | of_destination).order_by("until"))

    @cached_property
    def out_of_service(self) -> list[OutOfService]:
        return burners_out_of_service()

    @cached_property
    def steady_flames(self) -> list[OutOfService]:
        return [each for each in self.out_of_service if each.steady_flame]

    @cached_property
    def switched_off(self) -> list[Camera]:
        return list(Camera.objects.filter(IN_USE, enabled=False, replay=None).defer("test_picture"))

    @cached_property
    def suppressed_count(self) -> int:
        return len(self.shelves) + len(self.out_of_service) + len(self.switched_off)

    @property
    def needs_attention(self) -> bool:
        return bool(self.rows or self.steady_flames or self.sending_has_stopped)

    @cached_property
    def sending_has_stopped(self) -> bool:
        return (
            Destination.objects.exists()
            and not running_services().filter(role="scheduler").exists()
        )


def listed() -> QuerySet[Alarm]:
    """All alarms, loading only the fields that a list shows."""
    return Alarm.objects.select_related(*SOURCES).defer(*LARGE_FIELDS)


def _unacknowledged(source: str, which: OuterRef, kind: OuterRef | str) -> QuerySet[Alarm, Any]:
    return Alarm.objects.filter(acknowledged=False, kind=kind, **{source: which}).values("pk")


def _latest(model: type[Camera | Destination], kinds: list[AlarmKind]) -> list[int]:
    """The id of each source's latest unacknowledged alarm of each kind, found by index."""
    source = str(model._meta.model_name)
    latest = (Subquery(_unacknowledged(source, OuterRef("pk"), kind)[:1]) for kind in kinds)
    return [pk for row in model.objects.values_list(*latest) for pk in row if pk]
