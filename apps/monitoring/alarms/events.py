"""Recording a step in an alarm's life: its event, its tags and its messages, all or none."""

from datetime import datetime

from django.utils import timezone

from apps.accounts.models import User
from apps.core import audit
from apps.core.models import Topic
from apps.monitoring.alarms.delays import kinds_of
from apps.monitoring.history import flags
from apps.monitoring.models import Alarm, Camera, Destination, Reading, Source, Step
from apps.monitoring.notifications import outbox


def lock(source: Source) -> None:
    """Hold all its alarms until the transaction ends."""
    if isinstance(source, Camera):
        Reading.objects.select_for_update().only("pk").get(camera=source)
    else:
        # A full lock would also hold up the alarms that queue messages for it.
        Destination.objects.select_for_update(no_key=True).get(pk=source.pk)


def record(alarm: Alarm, step: Step, detail: str = "", *, user: User | None = None) -> None:
    alarm.save()
    event = alarm.events.create(step=step, detail=detail, by=user)
    if user:
        audit.record(user, Topic.ALARM, f"{event} (alarm {alarm.pk}). {detail}".strip())
    if step == Step.JUDGED:
        return
    times = {Step.RAISED: alarm.raised_at, Step.CLEARED: alarm.cleared_at}
    write_tags(alarm.source, times.get(step))
    if step == Step.SHELVED or not _is_shelved(alarm.source, alarm.kind):
        outbox.enqueue_event(event)


def write_tags(source: Source, at: datetime | None = None) -> None:
    """Bring the tags of its alarms up to date. The caller holds its lock."""
    if isinstance(source, Camera) and source.retired_at:  # its burner's tags are another's now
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
