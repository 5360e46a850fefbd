"""Parsing a recording's start time from its file name."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta, tzinfo

from ml.readers.name_fields import AFTER_TIME, MERIDIEM, MONTH_NAME, Fields, compiled, moment
from ml.readers.name_pattern import check_pattern, fields_by_pattern

__all__ = ["check_pattern", "start_by_pattern", "start_in_name"]

EARLIEST_EPOCH = datetime(2010, 1, 1, tzinfo=UTC)
"""Ten digits that mean an earlier time, or one that has not come yet, are some other number."""

_YEAR = r"(?P<year>(?:19|20)\d\d)"
_NUMBER = r"\d\d|(?<!\d)\d(?!\d)"
_MONTH_NAME = rf"(?<![a-z])(?P<month>{MONTH_NAME})"
_DATES = (
    rf"{_YEAR}(?P<dash>[-_. ]?)(?P<month>{_NUMBER})(?P=dash)(?P<day>{_NUMBER})",
    rf"{_YEAR}[年년] ?(?P<month>\d\d?)[月월] ?(?P<day>\d\d?)[日号일]",
    rf"{_YEAR}[-_. ]?{_MONTH_NAME}[-_. ]?(?P<day>{_NUMBER})",
    rf"(?P<day>\d\d?)[-_. ]?{_MONTH_NAME}[-_. ]?{_YEAR}",
    rf"{_MONTH_NAME}[-_. ]?(?P<day>\d\d?),?[-_. ]{_YEAR}",
    rf"(?P<first>{_NUMBER})(?P<dash>[-_.]?)(?P<other>{_NUMBER})(?P=dash)(?P<year>20\d\d)",
)
_JOINT = r"(?P<joint>[-_ ](?:at|um|om|à|a las)[-_ ]|[-_ ,.@T]{0,3})"
_MERIDIEM = rf"(?:(?P<meridiem>{MERIDIEM})[_ ]?)?"
_NO_FURTHER_PAIR = r"(?![-_.:]\d\d?(?!\d))"
_MILLISECONDS = r"(?:\.?(?P<milliseconds>\d{3}))?(?!\d)"
_TO_THE_SECOND = (
    r"(?P<hour>\d\d)(?P<colon>[-_.:h ]?)(?P<minute>\d\d)(?:(?P=colon)|m)(?P<second>\d\d)"
    rf"{_MILLISECONDS}s?",
    # In 1_14_05_09, the single digit is a channel.
    r"(?<!\d)(?P<hour>\d)(?P<colon>[-_.:h])(?P<minute>\d\d)(?:(?P=colon)|m)(?P<second>\d\d)"
    rf"(?!(?P=colon)\d\d(?!\d)){_MILLISECONDS}s?",
    r"(?P<hour>\d\d?)[时時点點시] ?(?P<minute>\d\d?)[分분] ?(?P<second>\d\d?)[秒초]",
)
_TO_THE_MINUTE = (
    rf"(?P<hour>\d\d)(?P<colon>[-_.:h])(?P<minute>\d\d)m?{_NO_FURTHER_PAIR}"
    rf"(?=Z|{MERIDIEM}|[^a-z\d]|$)",
    rf"(?<!\d)(?P<hour>\d)(?P<colon>[-_.:h])(?P<minute>\d\d)(?=[_ ]?(?:{MERIDIEM}))",
    rf"(?<!\d)(?P<hour>\d)(?P<colon>[:h])(?P<minute>\d\d)(?!\d){_NO_FURTHER_PAIR}",
    r"(?P<hour>\d\d?)[时時点點시] ?(?P<minute>\d\d?)[分분](?!\d)",
    # 0001 is a counter, and 1920x1080 a size.
    rf"(?:(?<=T)|(?!00))(?P<hour>\d\d)(?P<minute>\d\d){_NO_FURTHER_PAIR}"
    rf"(?=Z|UTC|{MERIDIEM}|[^a-z\d]|$)",
)


def _after_a_date(times: Sequence[str]) -> list[re.Pattern[str]]:
    return [
        compiled(rf"(?<!\d){date}{_JOINT}{_MERIDIEM}{time}{AFTER_TIME}")
        for date in _DATES
        for time in times
    ]


_WITH_SECONDS, _WITHOUT_SECONDS = map(_after_a_date, (_TO_THE_SECOND, _TO_THE_MINUTE))
_UNIFI_PROTECT = compiled(r"\d\d?-\d\d?-\d{4}, \d\d?\.\d\d\.\d\d ?[ap]m")
"""Its dates are month first."""
_REOLINK_RECORDER = compiled(
    r"(?<![a-z\d])[01]\d(?P<year>20\d\d)(?P<month>\d\d)(?P<day>\d\d)"
    r"(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)(?![a-z\d])"
)
"""The first two digits are the channel."""
_FRIGATE = compiled(
    rf"(?<![^/]){_YEAR}-(?P<month>\d\d)(?P<before_day>[-/])(?P<day>\d\d)/(?P<hour>\d\d)/[^/]+/"
    r"(?P<minute>\d\d)\.(?P<second>\d\d)\.[a-z]\w*$"
)
_NESTED_DATE = rf"{_YEAR}(?:年?/|-)?(?P<month>\d\d?)月?/(?P<day>\d\d?)日?"
_FOLDER_DATES = [compiled(rf"(?<!\d){date}(?!\d)") for date in _DATES] + [
    compiled(rf"(?<![^/]){_NESTED_DATE}(?=/)")
]
_LEADING_TIMES = [compiled(rf"(?!\d{{3}}){_MERIDIEM}{time}{AFTER_TIME}") for time in _TO_THE_SECOND]
_SIX_DIGITS = rf"(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)(?=Z|[^a-z\d]|$){AFTER_TIME}[^/]*$"
# Six digits with leading zeros may be a counter. That is likelier under a folder that is one date,
# which a person may have made, than under a recorder's folders for the year, month and day.
_SIX_DIGITS_IN_FOLDER = [
    compiled(rf"(?<![^/]){_NESTED_DATE}/(?:[^/]+/)?(?!0000(?!00)){_SIX_DIGITS}"),
    *(compiled(rf"(?<![^/]){date}/(?:\d\d/)?(?!00\d\d(?!00)){_SIX_DIGITS}") for date in _DATES),
]
_EPOCH = compiled(
    r"(?<![a-z\d])(?:t|ts|img|image|vid|video|rec|record|cam|clip|frame|snap|snapshot)?"
    r"(?P<epoch>1\d{9}(?:\d{3})?)(?:\.(?P<milliseconds>\d{3})\d*)?(?![a-z\d])"
)
_HASH = compiled(
    r"(?<![a-z\d])(?:[\da-f]{32,}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})(?![a-z\d])"
)
_ANY_YEAR = compiled(r"(?:19|20)\d\d")


def start_in_name(name: str, zone: tzinfo, pattern: str = "") -> datetime | None:
    """The first time in a file's name. Some recorders leave the date to the folders above it.

    `zone` applies where the name gives none. A person's `pattern` is tried first: see
    `name_pattern`. A name that could mean two times gives None.
    """
    if start := start_by_pattern(name, zone, pattern):
        return start
    *folders, file_name = (_HASH.sub("#", part) for part in _parts(name))
    for fields in _written_times("".join(f"{folder}/" for folder in folders), file_name):
        # A later time in the name is the end, so it cannot stand in for a start that is in doubt.
        orders = [each for each in _day_orders(fields) if moment(each, zone, name)]
        if len(orders) > 1 or (not orders and fields.get("minus_offset")):
            return None
        if orders:
            return moment(orders[0], zone, name)
    for match in _EPOCH.finditer(file_name):
        start = moment(match.groupdict(), zone, name)
        if start and EARLIEST_EPOCH <= start <= datetime.now(UTC) + timedelta(days=1):
            return start
    return None


def start_by_pattern(name: str, zone: tzinfo, pattern: str) -> datetime | None:
    given = fields_by_pattern(_parts(name), pattern) if pattern else None
    return moment(given, zone, name) if given else None


def _parts(name: str) -> list[str]:
    # NFKC makes full-width digits and narrow spaces plain. A full-width slash ends no folder.
    return [unicodedata.normalize("NFKC", part).replace("/", "-") for part in name.split("/")]


def _written_times(folders: str, file_name: str) -> Iterator[Fields]:
    """Each reading of a path as a date and a time, the surest first."""
    path = folders + file_name
    if not _ANY_YEAR.search(path):
        return
    yield from _in_file_name(_WITH_SECONDS, file_name)
    if frigate := _FRIGATE.search(path):
        # Frigate's documents give UTC for YYYY-MM-DD/HH, but not for its older YYYY-MM/DD/HH.
        yield frigate.groupdict() | {"abbreviation": "Z" if frigate["before_day"] == "-" else None}
    for time in filter(None, (form.match(file_name) for form in _LEADING_TIMES)):
        dates = (date for form in _FOLDER_DATES for date in form.finditer(folders))
        # The nearest folder counts. In a folder that names a range, its first date does.
        for date in sorted(
            dates, key=lambda each: (-folders.count("/", 0, each.end()), _order(each))
        ):
            yield date.groupdict() | time.groupdict()
    yield from _in_file_name([_REOLINK_RECORDER, *_WITHOUT_SECONDS], file_name)
    for match in filter(None, (form.search(path) for form in _SIX_DIGITS_IN_FOLDER)):
        yield match.groupdict()


def _in_file_name(forms: Sequence[re.Pattern[str]], file_name: str) -> Iterator[Fields]:
    matches = (match for form in forms for match in form.finditer(file_name))
    for match in sorted(matches, key=_order):
        fields = match.groupdict()
        if _UNIFI_PROTECT.match(match[0]):
            fields |= {"month": fields.pop("first"), "day": fields.pop("other")}
        yield fields


def _order(match: re.Match[str]) -> tuple[bool, int]:
    """Dates that begin with the year come first: in 01_02_2025_03_17, the 01 and 02 are no date."""
    return match.start("year") > match.start(), match.start()


def _day_orders(fields: Fields) -> list[Fields]:
    """The fields as they are, or with the day first and the month first if the date allows both."""
    if not (first := fields.get("first")):
        return [fields]
    numbers = str(int(first)), str(int(fields["other"] or 0))
    return [{**fields, "day": day, "month": month} for day, month in {numbers, numbers[::-1]}]
