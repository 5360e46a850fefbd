"""The ways in which a time stamp is written."""

import re
from datetime import date, timedelta

from ml.readers.log.dates import DATE, MONTH
from ml.readers.log.numbers import narrow

_TIME = (
    r"(?P<hour>[01]?\d|2[0-4])[:.]?(?P<minute>[0-5]\d)"
    r"(?:[:.]?(?P<second>[0-5]\d)(?:(?:[.,]|:(?=\d{3}(?!\d)))(?P<fraction>\d+))?)?"
    r"\s*(?:(?P<half>[ap])\.? ?m\.?)?"
)
_ZONE = r"(?P<zone>(?:Z|UTC|GMT)?(?: ?[-+]\d\d?(?::?\d\d)?)?|(?-i:[A-Z]{3,4}))"
_CLOCK = rf"{_TIME}\s*{_ZONE}"
_SPELLINGS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"'?(?P<date>{DATE})(?:(?:[-T_:]|,?\s+|\s+(?:at|@)\s+|(?<=\d{{8}})){_CLOCK})?",
        rf"(?=\d\d?:){_TIME},? (?P<date>{DATE})",
        rf"\w{{3}} (?P<date>{MONTH} +\d\d?) {_CLOCK}(?P<year> \d{{4}})",  # Java and C
        rf"(?P<date>{DATE})[ _T](?P<hour>\d\d)-(?P<minute>\d\d)-(?P<second>\d\d)",
        rf"(?P<date>{DATE}) ?(?P<half>[上下]午|午[前後]|오[전후])? ?(?P<hour>\d\d?)[:时時]"
        r"(?P<minute>\d\d?)[:分]?(?:(?<=\D)(?P<second>\d\d?)(?:\.(?P<fraction>\d+))?秒?)?",
    )
]
AFTERNOON = {"p", "下午", "午後", "오후"}
DAY_ZERO = "1899-12-3[01] |1900-01-01 "
"""The dummy date that spreadsheets and databases put before a time of day."""
CLOCK = re.compile(rf"(?:{DAY_ZERO})?(?P<clock>(?=\d\d?:){_CLOCK})", re.IGNORECASE)
MAX_LENGTH = 60

DAY_S = 86_400
EPOCH = date(1970, 1, 1)
EXCEL_EPOCH_S = (date(1899, 12, 30) - EPOCH).days * DAY_S
EXCEL_DAYS = (25_569, 73_051)  # 1970 to 2100
EPOCH_SECONDS = (6e8, 4.2e9)  # 1989 to 2103
EPOCH_UNITS = (1, 1e3, 1e6, 1e9)


def numeric_time(cell: str) -> bool:
    """Whether a cell could be an Excel day number or an epoch count."""
    try:
        count = float(cell.replace(",", "."))
    except ValueError:
        return False
    first, last = EPOCH_SECONDS
    return EXCEL_DAYS[0] <= count < EXCEL_DAYS[1] or any(
        first <= count / per_second < last for per_second in EPOCH_UNITS
    )


def written_time(cell: str) -> re.Match[str] | None:
    if not len("1.1.25") <= len(cell) <= MAX_LENGTH:
        return None
    cell = narrow(cell)
    return next(filter(None, (spelling.fullmatch(cell) for spelling in _SPELLINGS)), None)


def is_whole_day(cell: str) -> bool:
    if match := written_time(cell):
        hour, minute, second = (int(match[name] or 0) for name in ("hour", "minute", "second"))
        return not (minute or second or hour % (12 if is_morning(match) else 24))
    return cell.isdigit() and len(cell) == 5


def is_morning(match: re.Match[str]) -> bool:
    half = match.groupdict().get("half")
    return bool(half) and str(half).lower() not in AFTERNOON


def joined(day: str, clock: str) -> str:
    """One time stamp, out of a column of dates and a column of times of day."""
    match = CLOCK.fullmatch(clock)
    return f"{date_in(day)} {match['clock'] if match else clock}"


def date_in(cell: str) -> str:
    """The date in a time stamp, or of an Excel day number."""
    if match := written_time(cell):
        return match["date"]
    if not re.fullmatch("[0-9]{5}", cell):
        return cell
    return str(EPOCH + timedelta(days=int(cell), seconds=EXCEL_EPOCH_S))
