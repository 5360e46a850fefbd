"""Options for reading a log, for what cannot be inferred from the file."""

import math
from dataclasses import dataclass
from enum import StrEnum
from zoneinfo import ZoneInfo

from ml.errors import InputError


class DateOrder(StrEnum):
    DAY_FIRST = "day_first"
    MONTH_FIRST = "month_first"


class DecimalMark(StrEnum):
    POINT = "."
    COMMA = ","


@dataclass(frozen=True, kw_only=True)
class LogOptions:
    time_zone: str = "UTC"
    """The zone of time stamps that do not state their own."""
    date_order: str = ""
    decimal_mark: str = ""
    valid_low: float = -1e6
    valid_high: float = 1e6
    bad_codes: str = ""
    """Quality codes that mean a bad value, separated by commas or spaces."""
    hold_s: float | None = None
    """How long a value is held. By default, the longer of 10 minutes and three median intervals."""

    def __post_init__(self) -> None:
        zone_named(self.time_zone)
        for name, value, choices in (
            ("date order", self.date_order, DateOrder),
            ("decimal mark", self.decimal_mark, DecimalMark),
        ):
            if value and value not in list(choices):
                allowed = " or ".join(f'"{choice}"' for choice in choices)
                raise InputError(f'"{value}" is not a {name}. Use {allowed}.')
        if not -math.inf < self.valid_low < self.valid_high < math.inf:
            raise InputError("The valid range must run from a lower number to a higher one.")
        if self.hold_s is not None and not 0 < self.hold_s < math.inf:
            raise InputError("The time for which a value is held must be more than 0 seconds.")


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError) as error:
        raise InputError(
            f'"{name}" is not a time zone. Use a name such as Europe/Berlin or UTC.'
        ) from error
