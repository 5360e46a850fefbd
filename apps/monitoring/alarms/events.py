"""Recording an alarm's event, its tags and its messages in one transaction."""

from datetime import datetime

from django.utils import timezone

from apps.accounts.models import User
from apps.core import audit
from apps.core.models import Topic
from apps.monitoring.alarms.delays import kinds_of
from apps.monitoring.history import flags
from apps.monitoring.models import Alarm, AlarmEventKind, Camera, Destination, Reading, Source
from apps.monitoring.notifications import outbox


def lock(source: Source) -> None:
    """Stop anyone else from changing the source's alarms until the transaction ends."""
    if isinstance(source, Camera):
        Reading.objects.select_for_update().only("pk").get(camera=source)
    else:
        # A full row lock would also block other alarms from queueing messages for it.
        Destination.objects.select_for_update(no_key=True).get(pk=source.pk)


def record(
    alarm: Alarm, step: AlarmEventKind, detail: str = "", *, user: User | None = None
) -> None:
    alarm.save()
    event = alarm.events.create(step=step, detail=detail, by=user)
    if user:
        audit.record(user, Topic.ALARM, f"{event} (alarm {alarm.pk}). {detail}".strip())
    if step == AlarmEventKind.JUDGED:
        return
    times = {AlarmEventKind.RAISED: alarm.raised_at, AlarmEventKind.CLEARED: alarm.cleared_at}
    write_tags(alarm.source, times.get(step))
    if step == AlarmEventKind.SHELVED or not _is_shelved(alarm.source, alarm.kind):
        outbox.enqueue_event(event)


def write_tags(source: Source, at: datetime | None = None) -> None:
    """Bring the source's alarm tags up to date. The caller must hold `lock(source)`."""
    if isinstance(source, Camera) and source.retired_at:  # its successor now writes these tags
        return
    values: dict[str, bool] = {}
    for kind in kinds_of(source):
        own = source.alarms.filter(kind=kind).order_by()
        values |= {
            flags.of_alarm(kind, flags.ACTIVE): own.filter(cleared_at=None).exists(),
            flags.of_alarm(kind, flags.ACKNOWLEDGED): not own.filter(acknowledged=False).exists(),
            flags.of_alarm(kind, flags.SHELVED): _is_shelved(source, kind),
        }
    flags.write(source.series, values, at.timestamp() if at else None)


def _is_shelved(source: Source, kind: str) -> bool:
    return source.shelves.filter(kind=kind, until__gt=timezone.now()).exists()
