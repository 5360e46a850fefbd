"""What an operator does with an alarm. Each step is one transaction."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from apps.accounts.models import User
from apps.core.batching import in_batches
from apps.monitoring.alarms import events, raising
from apps.monitoring.alarms.delays import kinds_of
from apps.monitoring.frames_and_clips import label_evidence
from apps.monitoring.models import (
    Alarm,
    AlarmEvent,
    AlarmEventKind,
    AlarmKind,
    Camera,
    Reading,
    Shelf,
    Verdict,
)
from ml.errors import InputError

LONGEST_SHELVING = timedelta(hours=24)


def acknowledge(alarm: Alarm, *, user: User | None, repeats: bool = False) -> None:
    """With `repeats`, also acknowledge the earlier alarms of the same kind and source."""
    earlier = _acknowledge_earlier(alarm, user) if repeats else 0
    with transaction.atomic():
        if not (alarm := _locked(alarm)).acknowledged or earlier:
            alarm.acknowledged = True
            alarms = "alarm" if earlier == 1 else "alarms"
            detail = f"This includes {earlier:,} earlier {alarms} of this kind." if earlier else ""
            events.record(alarm, AlarmEventKind.ACKNOWLEDGED, detail, user=user)


def _acknowledge_earlier(alarm: Alarm, user: User | None) -> int:
    """Return how many were acknowledged. Each gets an event, but no message is sent for it."""
    waiting = alarm.source.alarms.filter(kind=alarm.kind, acknowledged=False)
    count = 0
    for batch in in_batches(list(waiting.filter(pk__lt=alarm.pk).values_list("pk", flat=True))):
        with transaction.atomic():
            events.lock(alarm.source)
            rows = Alarm.objects.filter(pk__in=batch, acknowledged=False)
            AlarmEvent.objects.bulk_create(
                AlarmEvent(alarm_id=pk, step=AlarmEventKind.ACKNOWLEDGED, by=user)
                for pk in rows.values_list("pk", flat=True)
            )
            count += rows.update(acknowledged=True)
    return count


@transaction.atomic
def clear(alarm: Alarm, *, user: User | None, detail: str = "") -> None:
    """Clear an alarm by hand. If its cause is still there, a new alarm is raised."""
    if alarm.camera_id is None:
        raise InputError(
            "This alarm cannot be cleared by hand. It clears when a message reaches its "
            "destination. Send a test message, or shelve the alarm."
        )
    if (alarm := _locked(alarm)).cleared_at is None:
        reading = Reading.objects.get(camera=alarm.camera_id)
        reading.timers.pop(alarm.kind, None)
        reading.save(update_fields=["timers"])
        alarm.cleared_at, alarm.acknowledged = timezone.now(), True
        events.record(alarm, AlarmEventKind.CLEARED, detail, user=user)


@transaction.atomic
def end_alarms(camera: Camera, why: str, *, user: User | None) -> None:
    """Acknowledge and clear all of a camera's alarms.

    This is for a camera that is retired or given another source, whose alarms would otherwise never
    clear.
    """
    camera.shelves.all().delete()
    for kind in kinds_of(camera):
        if latest := camera.alarms.filter(kind=kind, acknowledged=False).first():
            acknowledge(latest, user=user, repeats=True)
    for alarm in raising.active([camera]):
        clear(alarm, user=user, detail=why)
    Reading.objects.filter(camera=camera).update(timers={})
    events.write_tags(camera)


@transaction.atomic
def shelve(alarm: Alarm, *, minutes: int, user: User) -> None:
    if not timedelta() < (length := timedelta(minutes=minutes)) <= LONGEST_SHELVING:
        raise InputError("An alarm can be shelved for between 1 minute and 24 hours.")
    if alarm.camera and alarm.camera.retired_at:
        raise InputError(f"{alarm.camera} is retired, and raises no more alarms.")
    alarm, until = _locked(alarm), {"until": timezone.now() + length}
    alarm.source.shelves.update_or_create(kind=alarm.kind, defaults=until)
    events.record(alarm, AlarmEventKind.SHELVED, f"For {minutes} min.", user=user)


@transaction.atomic
def unshelve(shelf: Shelf, *, user: User | None) -> None:
    """End the shelving. An alarm that is still active must be acknowledged again."""
    events.lock(shelf.source)
    if not Shelf.objects.filter(pk=shelf.pk, until=shelf.until).delete()[0]:
        return
    if alarm := shelf.source.alarms.filter(kind=shelf.kind).first():
        alarm.acknowledged = alarm.acknowledged and alarm.cleared_at is not None
        events.record(alarm, AlarmEventKind.UNSHELVED, user=user)


def end_expired_shelving() -> None:
    for shelf in Shelf.objects.filter(until__lte=timezone.now()):
        unshelve(shelf, user=None)


@transaction.atomic
def record_verdict(alarm: Alarm, verdict: str, *, user: User) -> None:
    if verdict not in verdicts_for(alarm := _locked(alarm)):
        raise InputError(
            "That verdict does not apply to this kind of alarm. "
            "The alarm's page shows the verdicts that do."
        )
    alarm.verdict, alarm.judged_by = verdict, user
    events.record(alarm, AlarmEventKind.JUDGED, f"{verdicts_for(alarm)[verdict]}.", user=user)
    label_evidence(alarm)


def verdicts_for(alarm: Alarm) -> dict[str, str]:
    """The verdicts that an operator may give, with the text of each one's button.

    For a false flame alarm, the verdict names the flame's true state, since it becomes a label.
    """
    if alarm.kind == AlarmKind.NOT_DELIVERED:
        return {}
    choices: dict[str, str] = {Verdict.REAL: "Real", Verdict.FALSE: "False"}
    if alarm.kind in (AlarmKind.UNSTABLE, AlarmKind.SEMI_STABLE):
        choices[Verdict.FALSE] = "False: the flame was stable"
    if alarm.kind == AlarmKind.UNSTABLE:
        choices[Verdict.FALSE_SEMI_STABLE] = Verdict.FALSE_SEMI_STABLE.label
    return choices


def _locked(alarm: Alarm) -> Alarm:
    events.lock(alarm.source)
    return Alarm.objects.get(pk=alarm.pk)
