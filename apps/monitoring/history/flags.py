"""Yes-or-no tags, which are stored only when they change. They share the history's serials."""

import time
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from django.db import transaction
from django.db.models import QuerySet

from apps.monitoring.history import blocks
from apps.monitoring.history.values import Values, no_signal
from apps.monitoring.models import Flag
from ml.burner.states.reasons import Reason

OUT_OF_SERVICE, FIRING = "out_of_service", "firing"
ACTIVE, ACKNOWLEDGED, SHELVED = "active", "acknowledged", "shelved"


class Value(NamedTuple):
    value: bool
    assumed: bool = False


def of_alarm(kind: str, aspect: str) -> str:
    return f"alarm_{kind}_{aspect}"


@transaction.atomic
def write(series: str, values: Mapping[str, bool | Value], at_s: float | None = None) -> None:
    counter = blocks.locked_counter()
    before = {flag.name: flag for flag in in_force([series])}
    for name, given in values.items():
        new = given if isinstance(given, Value) else Value(given)
        start_s = int(time.time() if at_s is None else at_s)
        if old := before.get(name):
            if Value(old.value, old.assumed) == new:
                continue
            old.end_s = start_s = max(start_s, old.start_s)
            old.save(update_fields=["end_s"])
        counter.serial += 1
        Flag.objects.create(
            serial=counter.serial, series=series, name=name, start_s=start_s, **new._asdict()
        )
    counter.save()


def in_force(series: Collection[str]) -> QuerySet[Flag]:
    return Flag.objects.filter(series__in=series, end_s=None)


def read(series: str, name: str, start_s: int, end_s: int) -> Values:
    """Each second from `start_s` until `end_s`, with the flag as its state."""
    own = Flag.objects.filter(series=series, name=name).order_by("start_s", "serial")
    first = own.filter(start_s__lte=start_s).last()
    flags = list(own.filter(start_s__gte=first.start_s if first else start_s, start_s__lt=end_s))
    places = np.searchsorted([flag.start_s for flag in flags], np.arange(start_s, end_s), "right")
    return as_values([None, *flags])[places]


def read_each(series: Collection[str], name: str, start_s: int, end_s: int) -> dict[str, Values]:
    """The result of `read` for each series that has the flag. Most need no query of their own."""
    return {
        flag.series: np.repeat(as_values([flag]), end_s - start_s)
        if flag.start_s <= start_s
        else read(flag.series, name, start_s, end_s)
        for flag in in_force(series).filter(name=name)
    }


def as_values(flags: Sequence[Flag | None]) -> Values:
    """Flags as history values. None, for a time before the first write, gets bad quality."""
    values = no_signal(len(flags))
    values["state"] = [bool(flag and flag.value) for flag in flags]
    values["reason"] = [
        (Reason.UNSURE if flag.assumed else Reason.NONE) if flag else Reason.MISSING
        for flag in flags
    ]
    return values


def changes(wanted: Collection[tuple[str, str]], after: int, most: int) -> tuple[list[Flag], int]:
    """Up to `most` flags that were written since a serial, and the serial reached.

    `wanted` holds pairs of a series and a name. They are filtered in Python, since a filter in the
    query would make the database read their whole history.
    """
    reached = blocks.latest_serial()
    written = Flag.objects.filter(serial__range=(after + 1, reached)).order_by("serial")
    found = list(written[:most]) if wanted else []
    reached = found[-1].serial if len(found) == most else reached
    return [flag for flag in found if (flag.series, flag.name) in wanted], reached
