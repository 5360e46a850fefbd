from apps.monitoring.models.alarms import (
    HAZARDS,
    STANDING,
    Alarm,
    AlarmEvent,
    AlarmEventKind,
    AlarmKind,
    Delay,
    Shelf,
    Source,
    Verdict,
)
from apps.monitoring.models.cameras import (
    IN_USE,
    STALE_S,
    Camera,
    CoalSample,
    Reading,
    utc_datetime,
)
from apps.monitoring.models.deliveries import WAITING, Delivery
from apps.monitoring.models.destinations import Destination, Priority
from apps.monitoring.models.history import Block, Counter, Flag
from apps.monitoring.models.reference_views import AcceptedView, ViewRequest

__all__ = [
    "HAZARDS",
    "IN_USE",
    "STALE_S",
    "STANDING",
    "WAITING",
    "AcceptedView",
    "Alarm",
    "AlarmEvent",
    "AlarmEventKind",
    "AlarmKind",
    "Block",
    "Camera",
    "CoalSample",
    "Counter",
    "Delay",
    "Delivery",
    "Destination",
    "Flag",
    "Priority",
    "Reading",
    "Shelf",
    "Source",
    "Verdict",
    "ViewRequest",
    "utc_datetime",
]
