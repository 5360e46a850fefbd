"""Queueing messages about alarms. A message may arrive twice, and then has the same id."""

import uuid
from typing import TypedDict

from django.conf import settings
from django.db.models import Q, QuerySet
from django.utils import timezone

from apps.core.batching import ids_in
from apps.monitoring.models import (
    WAITING,
    Alarm,
    AlarmEvent,
    AlarmKind,
    Delivery,
    Destination,
    Priority,
)

READDRESSED = "The destination's address was changed."


class Message(TypedDict):
    """What a destination is sent. docs/alarms.md describes each field."""

    id: str
    sequence: int
    event: str
    time: str
    text: str
    alarm: int
    kind: str
    priority: str
    active: bool
    raised_at: str
    cause: str | None
    camera: str | None
    burner: str | None
    destination: str | None
    replay: bool
    model: str | None
    by: str | None
    page: str


def waiting() -> QuerySet[Delivery]:
    return Delivery.objects.filter(WAITING).order_by()


def enqueue_event(event: AlarmEvent) -> None:
    alarm = event.alarm
    # A destination that was told of an alarm gets its later events, even at a lower priority.
    told = Delivery.objects.filter(event__alarm=alarm).values("destination")
    wanted = Q(lowest_priority__gte=alarm.priority)
    if alarm.kind == AlarmKind.MAINTENANCE:
        wanted &= Q(skips_maintenance=False)
    destinations = Destination.objects.filter(wanted | Q(pk__in=told)).exclude(
        pk=alarm.destination_id or 0
    )
    subject = f"{alarm.source.pk} {alarm.kind}"
    retry_now(waiting().filter(subject=subject))  # the new message must follow these
    common = {
        "event": event,
        "subject": subject,
        "priority": alarm.priority,
        "message": _message(event),
    }
    Delivery.objects.bulk_create(
        Delivery(destination=destination, recipient=recipient, **common)
        for destination in (destinations.filter(replays=True) if alarm.replay else destinations)
        for recipient in destination.recipients
    )


def enqueue_test(destination: Destination) -> None:
    """Queue a test message. It has every field of a real one, so a receiver can parse it alike."""
    message = dict.fromkeys(Message.__annotations__) | {
        "id": str(uuid.uuid4()),
        "event": "test",
        "priority": "low",
    }
    message |= {"time": timezone.now().isoformat(), "text": "A test message."}
    retry_now(waiting().filter(destination=destination))
    for recipient in destination.recipients:
        destination.deliveries.create(recipient=recipient, message=message)


def retry_now(deliveries: QuerySet[Delivery]) -> None:
    """Make the failed deliveries due now. One that is being sent has no error, so is skipped."""
    deliveries.exclude(error="").update(due_at=timezone.now())


def given_up(destination: Destination) -> QuerySet[Delivery]:
    """The destination's abandoned messages about alarms that are still active."""
    active = list(Alarm.all_active().values_list("pk", flat=True))
    of_active = list(Delivery.objects.filter(event__alarm__in=active).values_list("pk", flat=True))
    unsent = Delivery.objects.filter(ids_in(of_active), due_at=None, sent_at=None)
    return unsent.filter(destination=destination).exclude(error=READDRESSED)


def readdress(destination: Destination, *, before: list[str]) -> None:
    """After a change of address, give removed recipients' unsent messages to the new ones."""
    unsent = waiting().filter(destination=destination) | given_up(destination).order_by()
    stranded = unsent.exclude(recipient__in=destination.recipients)
    messages = {each.message["id"]: each for each in stranded.order_by("pk")}
    stranded.update(due_at=None, error=READDRESSED)
    kept = ("destination_id", "event_id", "subject", "priority", "message")
    Delivery.objects.bulk_create(
        Delivery(recipient=recipient, **{field: getattr(each, field) for field in kept})
        for each in messages.values()
        for recipient in destination.recipients
        if recipient not in before
    )


def _message(event: AlarmEvent) -> Message:
    alarm, camera = event.alarm, event.alarm.camera
    return {
        "id": str(event.uid),
        "sequence": event.pk,
        "event": event.step,
        "time": event.at.isoformat(),
        "text": f"{event}. {event.detail}".strip(),
        "alarm": alarm.pk,
        "kind": alarm.kind,
        "priority": Priority(alarm.priority).name.lower(),
        "active": alarm.cleared_at is None,
        "raised_at": alarm.raised_at.isoformat(),
        "cause": alarm.cause or None,
        "camera": camera.name if camera else None,
        "burner": camera.burner.name if camera and camera.burner else None,
        "destination": alarm.destination.name if alarm.destination else None,
        "replay": alarm.replay,
        "model": str(alarm.version) if alarm.version else None,
        "by": str(event.by) if event.by else None,
        "page": settings.PUBLIC_URL + alarm.get_absolute_url(),
    }
