"""Alarms on their way out. A message may arrive twice, and then has the same id."""

import threading
import uuid
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import connection
from django.db.models import F, Min, Q, QuerySet
from django.utils import timezone

from apps.monitoring.models import WAITING, AlarmEvent, Delivery, Destination, Priority
from apps.monitoring.senders import TIMEOUT_S, SendError, send

LONGEST_WAIT_S = 60
GIVEN_UP_AFTER = timedelta(days=1)

_couriers: dict[int, threading.Thread] = {}


def waiting() -> QuerySet[Delivery]:
    return Delivery.objects.filter(WAITING).order_by()


def post(event: AlarmEvent) -> None:
    alarm, camera = event.alarm, event.alarm.camera
    message = {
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
        "camera": camera.name,
        "burner": camera.burner.name if camera.burner else None,
        "replay": alarm.replay,
        "model": str(alarm.version) if alarm.version else None,
        "by": str(event.by) if event.by else None,
        "page": settings.PUBLIC_URL + alarm.get_absolute_url(),
    }
    # Whoever was told of it before it was lowered also hears the rest.
    told = Delivery.objects.filter(event__alarm=alarm).values("destination")
    destinations = Destination.objects.filter(
        Q(lowest_priority__gte=alarm.priority) | Q(pk__in=told)
    )
    subject = f"{camera.pk} {alarm.kind}"
    # Those that it must follow are tried again at once, unless they are being sent.
    waiting().filter(subject=subject).exclude(error="").update(due_at=timezone.now())
    Delivery.objects.bulk_create(
        Delivery(destination=destination, event=event, subject=subject, message=message)
        for destination in (destinations.filter(replays=True) if alarm.replay else destinations)
    )


def post_test(destination: Destination) -> None:
    message: dict[str, Any] = {"id": str(uuid.uuid4()), "event": "test", "text": "A test message."}
    destination.deliveries.create(message=message | {"time": timezone.now().isoformat()})


def due_destinations() -> list[int]:
    return list(
        waiting()
        .filter(due_at__lte=timezone.now())
        .values_list("destination", flat=True)
        .distinct()
    )


def dispatch() -> None:
    """Give each destination with mail a thread, so that a dead one delays no other."""
    for destination in due_destinations():
        if destination not in _couriers or not _couriers[destination].is_alive():
            _couriers[destination] = threading.Thread(
                target=_courier, args=[destination], daemon=True
            )
            _couriers[destination].start()


def deliver_due(destination: int) -> None:
    """Among the subjects, those that have not been tried go first."""
    mail = waiting().filter(destination=destination)
    firsts = mail.values("subject").annotate(first=Min("pk")).values("first")
    heads = Delivery.objects.filter(pk__in=firsts).select_related("destination")
    while delivery := heads.filter(due_at__lte=timezone.now()).order_by("attempts", "pk").first():
        row, now = Delivery.objects.filter(pk=delivery.pk), timezone.now()
        # If this process dies while sending, the message falls due again by itself.
        claim = {"attempts": F("attempts") + 1, "due_at": now + timedelta(seconds=4 * TIMEOUT_S)}
        if not row.filter(attempts=delivery.attempts).update(error="", **claim):
            continue
        try:
            send(delivery.destination, delivery.message)
        except SendError as error:
            wait = timedelta(seconds=min(2**delivery.attempts, LONGEST_WAIT_S))
            hopeless = now - delivery.created_at > GIVEN_UP_AFTER
            row.update(error=str(error), due_at=None if hopeless else timezone.now() + wait)
        else:
            row.update(error="", due_at=None, sent_at=timezone.now())


def _courier(destination: int) -> None:
    try:
        deliver_due(destination)
    finally:
        connection.close()
