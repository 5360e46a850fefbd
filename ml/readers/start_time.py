"""Parsing a recording's start time from its file name."""

import re
from datetime import datetime, tzinfo
from pathlib import PurePosixPath

_DATE = r"(?P<year>(?:19|20)\d\d)(?P<dash>[-_.]?)(?P<month>\d\d)(?P=dash)(?P<day>\d\d)"
_TIME = r"(?P<hour>\d\d)(?P<colon>[-_.:h]?)(?P<minute>\d\d)(?:(?P=colon)|m)(?P<second>\d\d)"
_MILLISECONDS = r"(?:\.?(?P<milliseconds>\d{3}))?"
_IN_NAME = re.compile(rf"(?<!\d){_DATE}(?:[-_ T]| at )?{_TIME}{_MILLISECONDS}(?P<utc>Z\b)?(?!\d)")
_DATE_IN_FOLDER = re.compile(rf"(?<!\d){_DATE}(?!\d).*/(?=\d\d[-_.:h]){_TIME}(?!\d)[^/]*$")


def start_in_name(name: str, zone: tzinfo, pattern: str = "") -> datetime | None:
    """The first time in a file's name. Some recorders leave the date to a folder above it."""
    for match in (*_IN_NAME.finditer(PurePosixPath(name).name), *_DATE_IN_FOLDER.finditer(name)):
        found = match.groupdict()
        text = "{year}-{month}-{day}T{hour}:{minute}:{second}".format(**found)
        try:
            start = datetime.fromisoformat(
                f"{text}.{found.get('milliseconds') or 0}{found.get('utc') or ''}"
            )
        except ValueError:
            continue
        return start if start.tzinfo else start.replace(tzinfo=zone)
    return None
