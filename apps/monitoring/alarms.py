"""An alarm's life. Each step is one transaction, with its event and its messages."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from apps.accounts import audit
from apps.accounts.models import Topic, User
from apps.monitoring import coal, outbox
from apps.monitoring.evidence import label_evidence
from apps.monitoring.models import (
    STANDING,
    Alarm,
    AlarmKind,
    Camera,
    Delay,
    Priority,
    Reading,
    Shelf,
    Step,
    Verdict,
    moment,
)
from apps.monitoring.rules import DEFAULTS, KINDS, Rule, Timer
from apps.monitoring.values import Values
from ml.errors import InputError

LONGEST_SHELVING = timedelta(hours=24)


def site_rules() -> dict[AlarmKind, Rule]:
    return DEFAULTS | {
        (kind := AlarmKind(delay.kind)): replace(DEFAULTS[kind], on_s=delay.on_s, off_s=delay.off_s)
        for delay in Delay.objects.all()
    }


def standing() -> QuerySet[Alarm]:
    """Those that are active or not yet acknowledged, and not shelved: the gravest first."""
    shelves = Shelf.objects.filter(camera=OuterRef("camera"), kind=OuterRef("kind"))
    alarms = Alarm.objects.filter(STANDING).defer("still")
    return alarms.exclude(Exists(shelves.filter(until__gt=timezone.now()))).order_by(
        "priority", "-pk"
    )


def active(cameras: Iterable[Camera]) -> QuerySet[Alarm]:
    """Naming the cameras and the kinds leads the database to the index of active alarms."""
    uncleared = Alarm.objects.filter(cleared_at=None, camera__in=cameras, kind__in=AlarmKind)
    return uncleared.order_by().defer("still")


def advance(camera: Camera, reading: Reading, start_s: int, values: Values) -> list[Alarm]:
    """Count new seconds into the reading's timers, and return the alarms that they raised."""
    rules, raised = site_rules(), []
    by_kind = {alarm.kind: alarm for alarm in active([camera])}
    for kind in KINDS[camera.kind]:
        rule, timer, alarm = rules[kind], Timer(*reading.timers.get(kind, ())), by_kind.get(kind)
        for second, state in enumerate(values["state"].tolist(), start_s):
            timer = rule.after(timer, state)
            due = rule.is_due(timer, state)
            if alarm and rule.is_over(timer):
                alarm.cleared_at, timer = moment(second + 1), Timer()
                _step(alarm, Step.CLEARED)
                alarm = None
            elif due and not alarm and not _inhibited(camera, kind, second):
                raised.append(alarm := _raise(camera, reading, kind, second))
            elif due and alarm and kind == AlarmKind.UNSTABLE:
                _follow_the_coal(alarm, _fed(camera, kind, second))
        reading.timers[kind] = timer
    return raised


@transaction.atomic
def acknowledge(alarm: Alarm, *, user: User) -> None:
    if not (alarm := _locked(alarm)).acknowledged:
        alarm.acknowledged = True
        _step(alarm, Step.ACKNOWLEDGED, user=user)


@transaction.atomic
def clear(alarm: Alarm, *, user: User) -> None:
    """By hand, as when a burner has been shut down. If the cause lasts, a new alarm follows."""
    if (alarm := _locked(alarm)).cleared_at is None:
        reading = Reading.objects.get(camera=alarm.camera_id)
        reading.timers.pop(alarm.kind, None)
        reading.save(update_fields=["timers"])
        alarm.cleared_at, alarm.acknowledged = timezone.now(), True
        _step(alarm, Step.CLEARED, user=user)


@transaction.atomic
def shelve(alarm: Alarm, *, minutes: int, user: User) -> None:
    if not timedelta() < (length := timedelta(minutes=minutes)) <= LONGEST_SHELVING:
        raise InputError("An alarm can be shelved for a minute to 24 hours.")
    _step(_locked(alarm), Step.SHELVED, f"For {minutes} min.", user=user)
    until = {"until": timezone.now() + length}
    Shelf.objects.update_or_create(camera=alarm.camera, kind=alarm.kind, defaults=until)


@transaction.atomic
def unshelve(shelf: Shelf, *, user: User | None) -> None:
    """An alarm that is still active is announced afresh."""
    Reading.objects.select_for_update().get(camera=shelf.camera_id)
    if not Shelf.objects.filter(pk=shelf.pk, until=shelf.until).delete()[0]:
        return
    if alarm := Alarm.objects.filter(camera=shelf.camera, kind=shelf.kind).first():
        alarm.acknowledged = alarm.acknowledged and alarm.cleared_at is not None
        _step(alarm, Step.UNSHELVED, user=user)


def end_expired_shelving() -> None:
    for shelf in Shelf.objects.filter(until__lte=timezone.now()):
        unshelve(shelf, user=None)


@transaction.atomic
def judge(alarm: Alarm, verdict: str, *, user: User) -> None:
    if verdict not in verdicts_for(alarm := _locked(alarm)):
        raise InputError("That verdict does not fit this kind of alarm.")
    alarm.verdict, alarm.judged_by = verdict, user
    _step(alarm, Step.JUDGED, f"{verdicts_for(alarm)[verdict]}.", user=user)
    label_evidence(alarm)


def verdicts_for(alarm: Alarm) -> dict[str, str]:
    """What a false burner alarm really showed must be said, since it becomes a label."""
    choices: dict[str, str] = {Verdict.REAL: "Real", Verdict.FALSE: "False"}
    if alarm.kind in (AlarmKind.UNSTABLE, AlarmKind.SEMI_STABLE):
        choices[Verdict.FALSE] = "False: the flame was stable"
    if alarm.kind == AlarmKind.UNSTABLE:
        choices[Verdict.FALSE_SEMI_STABLE] = Verdict.FALSE_SEMI_STABLE.label
    return choices


def _locked(alarm: Alarm) -> Alarm:
    """A camera's reading is the lock on all its alarms."""
    Reading.objects.select_for_update().get(camera=alarm.camera_id)
    return Alarm.objects.get(pk=alarm.pk)


def _inhibited(camera: Camera, kind: AlarmKind, second: int) -> bool:
    """Coal that is seen to flow to a lost flame is an alarm, whatever was set by hand."""
    if kind == AlarmKind.CAMERA_LOST or camera.burner is None or _fed(camera, kind, second):
        return False
    return coal.out_of_service(camera.burner, second)


def _follow_the_coal(alarm: Alarm, fed: bool | None) -> None:
    if fed and alarm.priority != Priority.CRITICAL:
        alarm.priority, alarm.acknowledged = Priority.CRITICAL, False
        _step(alarm, Step.ESCALATED, "Coal is flowing again.")
    elif fed is False and alarm.priority == Priority.CRITICAL:
        alarm.priority = Priority.HIGH
        _step(alarm, Step.LOWERED, "The coal has stopped.")


def _fed(camera: Camera, kind: AlarmKind, second: int) -> bool | None:
    """Whether coal flows to an unstable flame. None if that is not known."""
    return (
        kind == AlarmKind.UNSTABLE
        and camera.burner is not None
        and coal.flows(camera.burner, second)
    )


def _raise(camera: Camera, reading: Reading, kind: AlarmKind, second: int) -> Alarm:
    # Coal that is not known to have stopped is taken to flow.
    priority = DEFAULTS[kind].priority if _fed(camera, kind, second) is False else Priority.CRITICAL
    alarm = Alarm(
        camera=camera,
        kind=kind,
        priority=priority,
        replay=camera.replay_id is not None,
        version_id=camera.version.pk if camera.version else None,
        raised_at=moment(second + 1),
        still=reading.picture,
    )
    _step(alarm, Step.RAISED, reading.problem if kind == AlarmKind.CAMERA_LOST else "")
    return alarm


def _step(alarm: Alarm, step: Step, detail: str = "", *, user: User | None = None) -> None:
    alarm.save()
    event = alarm.events.create(step=step, detail=detail, by=user)
    if user:
        audit.record(user, Topic.ALARM, f"{event} (alarm {alarm.pk}). {detail}".strip())
    shelved = alarm.camera.shelves.filter(kind=alarm.kind, until__gt=timezone.now()).exists()
    if not shelved and step != Step.JUDGED:
        outbox.post(event)
