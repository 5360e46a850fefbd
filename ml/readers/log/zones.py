"""Time zones as a time stamp or its heading states them."""

import math
import re
from datetime import datetime

from ml.errors import InputError
from ml.readers.log.options import zone_named

_NAMES = {
    -8: "PST",
    -7: "MST PDT",
    -6: "MDT",
    -5: "EST CDT",
    -4: "EDT",
    0: "Z UTC GMT WET",
    1: "CET MEZ WEST",
    2: "CEST MESZ EET SAST",
    3: "EEST MSK",
    7: "WIB",
    8: "SGT HKT AWST",
    9: "JST KST",
    10: "AEST",
    11: "AEDT",
}
HOURS_AHEAD = {name: hours for hours, names in _NAMES.items() for name in names.split()}
"""CST, IST and BST are missing because each names several zones."""
_SHIFT = r"([-+])(\d\d?):?(\d\d)?"


def utc_offset_s(zone: str) -> float:
    """The offset from UTC in seconds, or NaN if the text is ambiguous or unknown."""
    if shift := re.search(rf"{_SHIFT}$", zone):
        sign, hours, minutes = shift.groups("0")
        return (int(hours) * 3600 + int(minutes) * 60) * (-1 if sign == "-" else 1)
    return HOURS_AHEAD.get(zone.upper(), math.nan) * 3600


def zone_in(heading: str) -> str:
    """The zone in a heading such as "Time (UTC+8)". "CET" is ignored: it often includes CEST."""
    match = re.search(rf"(?:utc|gmt)(?: ?{_SHIFT})?(?![a-z])", heading, re.IGNORECASE)
    return match[0] if match else ""


def require_zone(abbreviation: str, zone_name: str, year: int) -> None:
    """Refuse an ambiguous abbreviation, such as CST, unless the chosen zone uses it."""
    zone = zone_named(zone_name)
    if abbreviation not in {datetime(year, month, 1, tzinfo=zone).tzname() for month in (1, 7)}:
        raise InputError(
            f'Its times are marked "{abbreviation}", which is not a time of {zone_name}. '
            "Choose the time zone that it was written in."
        )
