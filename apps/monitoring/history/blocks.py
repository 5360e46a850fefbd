"""A value for each second of each series, stored in blocks of five minutes.

Every value that is written takes the next serial number, under a lock that is held until its
transaction commits. Serials therefore become visible in order, which row ids on PostgreSQL do not,
so a reader that has seen one serial has seen all those before it.
"""

import time
from collections.abc import Callable, Collection, Iterator

import numpy as np
from django.db import connection, transaction
from numpy.typing import NDArray

from apps.monitoring.history.values import VALUE, Origin, Values, no_signal, unpack
from apps.monitoring.models import Block, Counter

BLOCK_S = 300
SERIAL_BYTES = 8

OverwriteRule = Callable[[Values, Values], NDArray[np.bool_]]
"""Given the old values and the new, it says which seconds to overwrite."""


def empty(old: Values, new: Values) -> NDArray[np.bool_]:
    """The seconds for which neither a camera nor an upload has recorded anything."""
    return np.asarray(old["origin"] == Origin.NONE)


def not_from_a_camera(old: Values, new: Values) -> NDArray[np.bool_]:
    """The seconds that no camera has recorded. A camera may overwrite an upload's values."""
    return np.asarray((old["origin"] == Origin.NONE) | (old["origin"] == Origin.UPLOAD))


def mark_end_of_data(series: str, second: int) -> None:
    """Write one second of no signal, so that a historian does not hold the last state in a gap."""
    write(series, second, no_signal(1))


def locked_counter() -> Counter:
    if connection.vendor == "postgresql":  # free the lock if this machine dies while holding it
        with connection.cursor() as cursor:
            cursor.execute("SET LOCAL idle_in_transaction_session_timeout = '10s'")
    return Counter.objects.select_for_update().get_or_create(pk=1)[0]


@transaction.atomic
def write(series: str, start_s: int, values: Values, *, where: OverwriteRule = empty) -> int:
    """Return how many seconds changed. An unchanged value keeps its serial, so is not resent."""
    counter = locked_counter()
    before = counter.serial
    for block_s in range(start_s - start_s % BLOCK_S, start_s + len(values), BLOCK_S):
        row = Block.objects.filter(series=series, start_s=block_s).first()
        whole = unpack(row.values, BLOCK_S).copy() if row else no_signal(BLOCK_S)
        new = values[max(block_s - start_s, 0) : block_s + BLOCK_S - start_s]
        old = whole[max(start_s - block_s, 0) :][: len(new)]
        changed = where(old, new) & ((old["serial"] == 0) | _differ(old, new))
        if not (count := int(changed.sum())):
            continue
        old[changed] = new[changed]
        old["serial"][changed] = counter.serial + 1 + np.arange(count)
        counter.serial += count
        row = row or Block(series=series, start_s=block_s)
        row.first_serial = int(whole["serial"][whole["serial"] > 0].min())
        row.last_serial, row.values = counter.serial, whole.tobytes()
        row.save()
    counter.save()
    return counter.serial - before


def read(series: Collection[str], start_s: int, end_s: int) -> dict[str, Values]:
    """Each second from `start_s` until `end_s`. One that was never written has no signal."""
    first_s, count = start_s - start_s % BLOCK_S, max(end_s - start_s, 0)
    blocks = Block.objects.filter(series__in=series, start_s__gte=first_s, start_s__lt=end_s)
    blank = no_signal(1).tobytes()
    found = {name: bytearray(blank * (count + 2 * BLOCK_S)) for name in series}
    for name, block_s, values in blocks.values_list("series", "start_s", "values"):
        at = (block_s - first_s) * VALUE.itemsize
        found[name][at : at + BLOCK_S * VALUE.itemsize] = unpack(values, BLOCK_S).tobytes()
    skipped = (start_s - first_s) * VALUE.itemsize
    return {name: np.frombuffer(data, VALUE, count, skipped) for name, data in found.items()}


def all_series() -> Iterator[str]:
    """Each series' name, by one index look-up each. DISTINCT would read every block's entry."""
    names, name = Block.objects.order_by("series").values_list("series", flat=True), ""
    while name := names.filter(series__gt=name).first() or "":
        yield name


def latest_serial() -> int:
    return Counter.objects.values_list("serial", flat=True).first() or 0


def skip_serials() -> None:
    """After a restore, jump past any serial that a poller has seen, so that it misses nothing."""
    Counter.objects.update_or_create(pk=1, defaults={"serial": time.time_ns() // 1000})


def changes(
    series: Collection[str], after: int, most: int, *, until: int | None = None
) -> tuple[dict[str, tuple[NDArray[np.int64], Values]], int]:
    """Up to `most` values written since a serial, with their seconds, and the serial reached."""
    reached = latest_serial() if until is None else until
    blocks = Block.objects.filter(series__in=series, last_serial__gt=after)
    enough = most // BLOCK_S + len(series)
    later = blocks.filter(first_serial__gt=after).order_by("first_serial")
    if beyond := later.values_list("first_serial", flat=True)[enough : enough + 1]:
        reached = min(reached, beyond[0] - 1)
    rows = blocks.filter(first_serial__lte=reached).values_list("series", "start_s", "values")
    loaded = [(name, block_s, unpack(values, BLOCK_S)) for name, block_s, values in rows]
    serials = np.concatenate([np.zeros(0, np.uint64), *(each["serial"] for _, _, each in loaded)])
    if len(waiting := serials[(serials > after) & (serials <= reached)]) > most:
        reached = int(np.sort(waiting)[most - 1])
    found: dict[str, list[tuple[NDArray[np.int64], Values]]] = {}
    for name, block_s, values in sorted(loaded, key=lambda row: row[1]):
        new = np.flatnonzero((values["serial"] > after) & (values["serial"] <= reached))
        found.setdefault(name, []).append((block_s + new, values[new]))
    joined = {
        name: tuple(map(np.concatenate, zip(*parts, strict=True))) for name, parts in found.items()
    }
    return joined, reached  # type: ignore[return-value]


def _differ(old: Values, new: Values) -> NDArray[np.bool_]:
    """Which values differ, apart from their serials. Bytes are compared, since NaN != NaN."""
    one, other = (
        np.frombuffer(each.tobytes(), np.uint8).reshape(len(each), -1) for each in (old, new)
    )
    return np.asarray((one != other)[:, SERIAL_BYTES:].any(axis=1))
