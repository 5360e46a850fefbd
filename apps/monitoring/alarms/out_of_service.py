"""Burners that raise no flame alarm, because a person said so or their coal has stopped."""

import time
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from apps.accounts.models import User
from apps.core import audit
from apps.core.models import Topic
from apps.monitoring.history import blocks, coal_rates, flags
from apps.monitoring.models import IN_USE, STALE_S, Camera
from apps.plant.models import Burner
from ml.burner.evaluation.coal_bands import STOPPED_FOR_S
from ml.burner.evaluation.firing import Firing
from ml.errors import InputError
from ml.labels import State

LONGEST = timedelta(days=90)
STEADY_S = 10
NO_COAL = f"No coal has flowed for {STOPPED_FOR_S // 60} minutes."


@dataclass(frozen=True)
class OutOfService:
    burner: Burner
    reason: str
    until: datetime | None
    """None if its coal has stopped. It then returns to service when coal flows again."""
    steady_flame: bool
    """Whether the flame is stable, which suggests that the burner runs with its alarms off."""


def burners_out_of_service() -> list[OutOfService]:
    now_s = int(time.time())
    rates = coal_rates.latest_of_each(Burner.objects.filter(IN_USE), now_s)
    # The same rule as `coal_rates.out_of_service`, but it reads past samples only for burners whose
    # rate is zero now.
    burners = [
        burner
        for burner, rate in rates.items()
        if burner.is_taken_out_of_service
        or (coal_rates.counts_as_zero(rate, burner) and coal_rates.has_stopped(burner, now_s))
    ]
    steady = _with_steady_flame(burners, now_s) if burners else set()
    return [
        OutOfService(
            burner, burner.out_of_service_reason, burner.out_of_service_until, burner.pk in steady
        )
        if burner.is_taken_out_of_service
        else OutOfService(burner, NO_COAL, None, burner.pk in steady)
        for burner in burners
    ]


@transaction.atomic
def take_out(burner: Burner, *, reason: str, minutes: int, user: User) -> None:
    if not timedelta() < (length := timedelta(minutes=minutes)) <= LONGEST:
        raise InputError(
            f"A burner can be out of service for between 1 minute and {LONGEST.days} days."
        )
    if burner.retired_at:
        raise InputError(f"{burner} is retired, so it cannot be taken out of service.")
    until = timezone.now() + length
    Burner.objects.filter(pk=burner.pk).update(
        out_of_service_until=until, out_of_service_reason=reason
    )
    text = (
        f"Took {burner} out of service until {timezone.localtime(until):%Y-%m-%d %H:%M}: {reason}"
    )
    audit.record(user, Topic.ALARM, text)
    write_tags(burner)


@transaction.atomic
def put_back(burner: Burner, *, user: User | None) -> None:
    """Put a burner back in service. With no user, do so only if its time has run out."""
    out = Burner.objects.filter(pk=burner.pk, out_of_service_until__isnull=False)
    if user is None:
        out = out.filter(out_of_service_until__lte=timezone.now())
    if out.update(out_of_service_until=None, out_of_service_reason=""):
        why = "" if user else ", since its time was up"
        audit.record(user, Topic.ALARM, f"Put {burner} back in service{why}.")
        write_tags(burner)


def update_service_status() -> None:
    rates = coal_rates.latest_of_each(Burner.objects.all(), time.time())
    out = {each.burner for each in burners_out_of_service()}
    in_force = flags.in_force([each.series for each in rates])
    written: dict[str, dict[str, flags.Value]] = {}
    for flag in in_force.filter(name__in=(flags.OUT_OF_SERVICE, flags.FIRING)):
        written.setdefault(flag.series, {})[flag.name] = flags.Value(flag.value, flag.assumed)
    for burner, rate in rates.items():
        if burner.out_of_service_until and not burner.is_taken_out_of_service:
            put_back(burner, user=None)
        elif written.get(burner.series) != _tag_values(burner, rate, out=burner in out):
            write_tags(burner)


def write_tags(burner: Burner) -> None:
    burner.refresh_from_db()
    now_s = time.time()
    out = burner.retired_at is None and coal_rates.out_of_service(burner, now_s)
    flags.write(burner.series, _tag_values(burner, coal_rates.latest(burner, now_s), out=out))


def _tag_values(burner: Burner, rate: float | None, *, out: bool) -> dict[str, flags.Value]:
    """A burner in service with no coal rate is assumed to fire, just as its alarms stay on."""
    firing = coal_rates.firing(burner, rate, is_out_of_service=out)
    return {
        flags.OUT_OF_SERVICE: flags.Value(out),
        flags.FIRING: flags.Value(firing is not Firing.OFF, assumed=firing is Firing.UNKNOWN),
    }


def _with_steady_flame(burners: list[Burner], now_s: int) -> set[int | None]:
    cameras = Camera.objects.filter(burner__in=burners, enabled=True).select_related("burner")
    watched = {camera.series: camera.burner_id for camera in cameras.defer("test_picture")}
    steady = set()
    for series, values in blocks.read(watched, now_s - STEADY_S - STALE_S, now_s).items():
        states = values["state"][values["serial"] > 0][-STEADY_S:]
        if (states == State.STABLE).sum() == STEADY_S:
            steady.add(watched[series])
    return steady
