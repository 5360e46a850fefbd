"""Calendar dates in the ways that people and historians write them."""

import re
from collections.abc import Sequence
from datetime import date

from ml.errors import InputError
from ml.readers.log.options import DateOrder
from ml.readers.mapping import QuestionError

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH = rf"(?:{'|'.join(MONTHS)})[a-z]*\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
DATE = (
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?(?:"
    r"\d{4}[-/.年] ?\d\d?[-/.月] ?\d\d?日?"
    r"|\d\d?[-/.] ?\d\d?[-/.] ?(?:\d{4}|\d\d)"
    rf"|{_DAY}[-/. ]*{MONTH}[-/, ]*(?:\d{{4}}|\d\d)"
    rf"|{MONTH}[-/ ]*{_DAY}[-/, ]+(?:\d{{4}}|\d\d)"
    rf"|\d{{4}}[-/ ]{MONTH}[-/ ]\d\d?"
    r"|[12][019]\d{6}(?=[T _]\d\d:?\d\d|\d{6}$))"
)


def parse_dates(texts: Sequence[str], order: str) -> list[date | None]:
    """Read texts that match DATE, all in one order of day and month. None for 31 February."""
    day_first, month_first = ([_read(text, each) for text in texts] for each in DateOrder)
    if day_first == month_first:
        return day_first
    if order:
        chosen = day_first if order == DateOrder.DAY_FIRST else month_first
        for text, reading, *either in zip(texts, chosen, day_first, month_first, strict=True):
            if reading is None and any(either):
                raise InputError(
                    f'"{text}" is not a valid date when read {order.replace("_", " ")}. '
                    "Choose the other order of day and month."
                )
        return chosen
    only_day = [t for t, d, m in zip(texts, day_first, month_first, strict=True) if d and not m]
    only_month = [t for t, d, m in zip(texts, day_first, month_first, strict=True) if m and not d]
    if only_day and only_month:
        raise InputError(
            f'"{only_day[0]}" has the day first and "{only_month[0]}" the month. A spreadsheet may '
            "have changed some of the dates. Export the log again."
        )
    # Nobody who writes dates with full stops puts the month first.
    if only_day or only_month or all("." in text for text in texts):
        return month_first if only_month else day_first
    text, one, other = next(
        x for x in zip(texts, day_first, month_first, strict=True) if x[1] != x[2]
    )
    raise QuestionError(
        f'"{text}" could be {one:%-d %B} or {other:%-d %B}. Choose day first or month first.',
        "date_order",
    )


def _read(text: str, order: DateOrder) -> date | None:
    numbers = re.findall(r"\d+", text)
    if named := re.search("|".join(MONTHS), text.lower()):
        day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
        month = str(MONTHS.index(named[0]) + 1)
    elif len(numbers) == 1:
        year, month, day = numbers[0][:4], numbers[0][4:6], numbers[0][6:]
    elif len(numbers[0]) == 4:
        year, month, day = numbers
    elif order is DateOrder.DAY_FIRST:
        day, month, year = numbers
    else:
        month, day, year = numbers
    century = 0 if len(year) == 4 else 1900 if int(year) >= 70 else 2000
    if not 1900 < century + int(year) < 2200:
        return None  # a database's stand-in for no date, such as 0001-01-01
    try:
        return date(century + int(year), int(month), int(day))
    except ValueError:
        return None
