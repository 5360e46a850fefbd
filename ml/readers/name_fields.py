"""The parts of a time in a file's name, and the moment that they mean together."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta, timezone, tzinfo

Fields = Mapping[str, str | None]
"""The named groups of a match: `year`, `month`, `day`, `hour`, `minute` and so on."""

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
MONTH_NAME = "|".join([*MONTHS, "sept", *(month[:3] for month in MONTHS)])
MORNING, AFTERNOON = "上午|早上|凌晨|午前|오전", "下午|晚上|午後|오후"
MERIDIEM = rf"[ap](?:\. ?)?m(?![a-z])\.?|{MORNING}|{AFTERNOON}"
ZONE_HOURS = {
    "Z": 0,
    "EST": -5,
    "EDT": -4,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
    "CET": 1,
    "CEST": 2,
    "EET": 2,
    "EEST": 3,
    "JST": 9,
    "KST": 9,
    "AEST": 10,
    "AEDT": 11,
}
"""An abbreviation with several common meanings, such as CST, is taken to be the site's zone."""

_OFFSET = r"\+(?:0?\d|1[0-4])(?:[-_.:]?(?:00|30|45))?"
_ZONE = (
    rf"[-_ (]{{0,2}}(?:UTC|GMT)(?P<named_offset>{_OFFSET}|-(?:0?\d|1[0-2])(?:[-_.:]?[03]0)?|)"
    rf"|(?-i:(?P<abbreviation>Z|[ _](?:{'|'.join(name for name in ZONE_HOURS if name != 'Z')})))"
    rf"|[ _]?(?P<plus_offset>{_OFFSET})"
    r"|(?P<minus_offset> ?-(?:(?:0[1-9]|1[01])[-_.:]?00|0[239][-_.:]?30))(?![-_.:]\d\d(?!\d))"
)
AFTER_TIME = (
    r"(?:\.\d{1,9}|[-_,]\d{3}(?!\d))?"
    rf"(?:[-_ ]?(?P<meridiem_after>{MERIDIEM})(?![a-z\d]))?(?:(?:{_ZONE})(?![a-z\d]))?"
)
"""What may follow a time and change its meaning: AM or PM, and a zone."""

STILL_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".avif", ".heic")
USUAL_RECORDING, LONG_RECORDING = timedelta(hours=2), timedelta(hours=6)


def compiled(expression: str) -> re.Pattern[str]:
    return re.compile(expression, re.ASCII | re.IGNORECASE)


def moment(fields: Fields, zone: tzinfo, name: str) -> datetime | None:
    """The time that the fields give, or None if there is no such time or its zone is in doubt."""
    if epoch := fields.get("epoch"):
        milliseconds = epoch[10:] or fields.get("milliseconds") or 0
        since = timedelta(seconds=int(epoch[:10]), milliseconds=int(milliseconds))
        return (datetime.fromtimestamp(0, UTC) + since).astimezone(zone)
    try:
        local = _local_time(fields)
    except ValueError:
        return None
    written = _zone_of(local, fields, zone, name)
    return local.replace(tzinfo=written) if written else None


def _local_time(fields: Fields) -> datetime:
    year, day, hour, minute, second, milliseconds = (
        int(fields.get(field) or 0)
        for field in ("year", "day", "hour", "minute", "second", "milliseconds")
    )
    month = (fields["month"] or "").lower()
    if month.isalpha():
        month = str([each[:3] for each in MONTHS].index(month[:3]) + 1)
    if (meridiem := fields.get("meridiem") or fields.get("meridiem_after")) and hour <= 12:
        hour = hour % 12 + (12 if compiled(f"p|{AFTERNOON}").match(meridiem) else 0)
    year += 2000 if year < 100 else 0
    return datetime(year, int(month), day, hour, minute, second, 1000 * milliseconds)


def _zone_of(local: datetime, fields: Fields, zone: tzinfo, name: str) -> tzinfo | None:
    if abbreviation := (fields.get("abbreviation") or "").lstrip(" _"):
        own = abbreviation == zone.tzname(local)
        return zone if own else timezone(timedelta(hours=ZONE_HOURS[abbreviation]))
    if (offset := fields.get("plus_offset") or fields.get("named_offset")) is not None:
        return timezone(_duration(offset))
    if offset := fields.get("minus_offset"):
        return _zone_after_minus(offset, local, fields, zone, name)
    return zone


def _zone_after_minus(
    text: str, local: datetime, fields: Fields, zone: tzinfo, name: str
) -> tzinfo | None:
    """`-0500` after a time may be an offset, the time of the end, or the number of a still."""
    offset, separator = _duration(text), text[3:-2]
    if text.startswith(" ") or fields.get("joint") in ("T", " - "):
        return timezone(offset)
    if not separator and name.lower().endswith(STILL_SUFFIXES):
        return zone
    if fields.get("joint") == "-" and not separator and zone.utcoffset(local) != offset:
        return None  # where dashes part everything, it may as well be a counter
    since_midnight = timedelta(hours=local.hour, minutes=local.minute, seconds=local.second)
    length = (-offset - since_midnight) % timedelta(days=1)
    if separator != (fields.get("colon") or "") or length > LONG_RECORDING:
        return timezone(offset)
    return zone if length <= USUAL_RECORDING else None


def _duration(offset: str) -> timedelta:
    """From `+8`, `-0330` or `+05:30`. An empty offset is zero."""
    digits = re.sub(r"\D", "", offset)
    hours, minutes = (digits[:-2], digits[-2:]) if len(digits) > 2 else (digits or 0, 0)
    duration = timedelta(hours=int(hours), minutes=int(minutes))
    return -duration if offset.lstrip().startswith("-") else duration
