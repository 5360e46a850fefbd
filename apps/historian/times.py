"""Times and intervals as historians write them."""

import math
import re
from datetime import datetime, timedelta, tzinfo

from ml.errors import InputError

UNITS_S = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
DAYS_BACK = {"t": 0, "today": 0, "y": 1, "yesterday": 1}
LENGTH = r"(\d{1,9}(?:\.\d{1,9})?)([smhdw])"
RELATIVE = re.compile(rf"(\*|today|yesterday|t|y|)((?:[+-]{LENGTH})*)")
LATEST_S = 2**33


def second_at(text: str, now: datetime, zone: tzinfo) -> int:
    """ISO 8601 with a zone, or PI's form: `*`, `t` or `y`, with offsets such as `-1h`."""
    # A + that was not escaped in an address arrives as a space.
    relative = re.sub(r"(?<![+-]) (?=\d)", "+", text.strip().lower()).replace(" ", "")
    if relative and (match := RELATIVE.fullmatch(relative)):
        base = now
        if match[1] in DAYS_BACK:
            day = now.astimezone(zone).date() - timedelta(DAYS_BACK[match[1]])
            base = datetime(day.year, day.month, day.day, tzinfo=zone)
        offsets = re.findall(rf"([+-]){LENGTH}", match[2])
        second = base.timestamp() + sum(
            float(sign + n) * UNITS_S[unit] for sign, n, unit in offsets
        )
    else:
        second = instant(
            re.sub(r"(?<=:\d\d) (?=\d\d(:?\d\d)?$)|(?<=\.\d{3}) ", "+", text)
        ).timestamp()
    if not 0 <= second < LATEST_S:
        raise InputError(f'"{text}" is before 1970, or too far in the future.')
    return math.floor(second)


def instant(text: str) -> datetime:
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        raise InputError(
            f'"{text}" is not a time. Write 2025-03-17T14:00:00Z, or a form such as *-1h.'
        ) from None
    if time.tzinfo is None:
        raise InputError(f'"{text}" has no time zone. End it with Z, or an offset such as +08:00.')
    return time


def interval_s(text: str) -> int:
    match = re.fullmatch(LENGTH, text.strip().lower())
    if not match or (length_s := float(match[1]) * UNITS_S[match[2]]) % 1 or not length_s:
        raise InputError(f'"{text}" is not an interval of whole seconds, such as 1s, 5m or 1h.')
    return int(length_s)
