"""Whether the camera still sees what it saw in its reference view."""

from enum import IntEnum


class ViewCondition(IntEnum):
    OK = 0
    DIRTY = 1
    MOVED = 2
    UNKNOWN = 3
    """There is no picture, or no reference view to compare it with."""

    @property
    def slug(self) -> str | None:
        return None if self is ViewCondition.UNKNOWN else self.name.lower()

    @property
    def label(self) -> str:
        return ("OK", "Dirty", "Moved", "Not known")[self]
