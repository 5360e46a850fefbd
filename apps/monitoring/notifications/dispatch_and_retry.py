"""Sending the messages in the outbox, and recording the outcome of each."""

import threading
from contextlib import suppress
from datetime import timedelta

from django.db import connection, transaction
from django.db.models import Exists, F, Min, OuterRef
from django.utils import timezone

from apps.core.batching import ids_in
from apps.monitoring.alarms import events, raising
from apps.monitoring.history import blocks
from apps.monitoring.models import WAITING, AlarmKind, Delivery, Destination
from apps.monitoring.notifications import outbox
from apps.monitoring.notifications.senders import TIMEOUT_S, SendError, send

LONGEST_RETRY_WAIT_S = 60
GIVEN_UP_AFTER = timedelta(days=1)

_threads: dict[int, threading.Thread] = {}


def due_destinations() -> list[int]:
    due = outbox.waiting().filter(due_at__lte=timezone.now())
    return list(due.values_list("destination", flat=True).distinct())


def dispatch() -> None:
    """Start a thread for each destination with messages due, so that none delays another."""
    for destination in due_destinations():
        if destination not in _threads or not _threads[destination].is_alive():
            _threads[destination] = threading.Thread(
                target=_deliver_and_close, args=[destination], daemon=True
            )
            _threads[destination].start()


def deliver_due(destination: int) -> None:
    while delivery := _next_for(destination):
        # If this process dies while sending, the message becomes due again at this time.
        lapses_at = timezone.now() + timedelta(seconds=6 * TIMEOUT_S)
        unclaimed = outbox.waiting().filter(pk=delivery.pk, attempts=delivery.attempts)
        if not unclaimed.update(error="", attempts=F("attempts") + 1, due_at=lapses_at):
            continue
        try:
            send(delivery)
        except SendError as error:
            _record(delivery, error)
        else:
            _record(delivery, None)


def _next_for(destination: int) -> Delivery | None:
    """The next message to send to a destination.

    Messages on one subject to one recipient form a queue, and only the first may be sent. The queue
    that holds the highest priority goes first.
    """
    waiting = outbox.waiting().filter(destination=destination)
    queues = waiting.values("subject", "recipient").annotate(first=Min("pk"), best=Min("priority"))
    priorities = dict(queues.values_list("first", "best"))
    due = Delivery.objects.filter(ids_in(priorities), due_at__lte=timezone.now())
    first = min(
        due.values_list("pk", "attempts"),
        key=lambda row: (priorities[row[0]], row[1], row[0]),
        default=None,
    )
    return due.select_related("destination").filter(pk=first[0]).first() if first else None


@transaction.atomic
def _record(delivery: Delivery, error: SendError | None) -> None:
    # Failing to send a delivery alarm raises no further one. Otherwise, two unreliable destinations
    # would raise alarms about each other without end.
    if error is None or delivery.message.get("kind") != AlarmKind.NOT_DELIVERED:
        _update_failures(delivery, error)
    row, now = Delivery.objects.filter(pk=delivery.pk), timezone.now()
    if error is None:
        row.update(error="", due_at=None, sent_at=now)
    elif (
        error.permanent
        or delivery.message["event"] == "test"
        or now - delivery.created_at > GIVEN_UP_AFTER
    ):
        row.update(error=str(error), due_at=None)
    else:
        wait = timedelta(seconds=min(2**delivery.attempts, LONGEST_RETRY_WAIT_S))
        row.filter(WAITING).update(error=str(error), due_at=now + wait)


def _update_failures(delivery: Delivery, error: SendError | None) -> None:
    destination, recipient = delivery.destination, delivery.recipient
    with suppress(Destination.DoesNotExist):  # it has been deleted meanwhile
        events.lock(destination)
        destination.refresh_from_db()
        before = destination.failures
        failures = before | {recipient: str(error)} if error else dict(before)
        if error is None and recipient in before and not _retry_other_failures(delivery):
            del failures[recipient]
        destination.failures = {
            name: failures[name] for name in destination.recipients if name in failures
        }
        if destination.failures != before:
            destination.save(update_fields=["failures"])
            raising.update_delivery_alarm(destination)


def _retry_other_failures(sent: Delivery) -> bool:
    """After a success, retry the recipient's other failed messages.

    Return whether any are still waiting, since they keep the destination's alarm active.
    """
    blocks.locked_counter()  # alarms lock this before deliveries, so keep that order
    # A message that was given up is not retried once a later one about its alarm has been sent, or
    # they would arrive out of order. `sent` is not yet marked as sent, so its subject is excluded
    # separately.
    later_sent = Delivery.objects.filter(
        event__alarm=OuterRef("event__alarm"),
        destination=sent.destination,
        recipient=sent.recipient,
        pk__gt=OuterRef("pk"),
        sent_at__isnull=False,
    )
    missed = outbox.given_up(sent.destination).exclude(subject=sent.subject)
    outbox.retry_now(missed.filter(~Exists(later_sent), recipient=sent.recipient))
    waiting = outbox.waiting().filter(destination=sent.destination, recipient=sent.recipient)
    outbox.retry_now(waiting)
    failed = waiting.exclude(error="").exclude(subject__endswith=AlarmKind.NOT_DELIVERED)
    return failed.exists()


def _deliver_and_close(destination: int) -> None:
    try:
        deliver_due(destination)
    finally:
        connection.close()
