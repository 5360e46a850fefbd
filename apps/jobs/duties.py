"""Small chores that are repeated. Each must be harmless if two processes do it at once."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from django.db import connection
from django.utils.module_loading import import_string

logger = logging.getLogger(__name__)


class Place(Enum):
    SCHEDULER = auto()
    WEB_SERVER = auto()
    EVERY_MACHINE = auto()
    """In the web server and in each worker."""


@dataclass(frozen=True)
class Duty:
    path: str
    every_s: float
    place: Place


DUTIES: list[Duty] = []


def repeat(path: str, *, every_s: float, place: Place = Place.SCHEDULER) -> None:
    """Call this in an app's `services` module, with the dotted path of a function."""
    DUTIES.append(Duty(path, every_s, place))


def keep_doing(work: Callable[[], object], every_s: float, stop: threading.Event) -> None:
    """Outlive a database that restarts, a full disk, and a fault of our own."""
    failing = False
    while not stop.is_set():
        try:
            work()
            failing = False
        except Exception:
            if not failing:
                logger.exception("%s failed, and will be tried again.", work.__qualname__)
            failing = True
        if failing or every_s > 60:
            connection.close()
        stop.wait(min(every_s, 5) if failing else every_s)
    connection.close()


def start(*places: Place) -> None:
    """Each has a thread, so that a slow one holds no other up."""
    for duty in (duty for duty in DUTIES if duty.place in places):
        arguments = (import_string(duty.path), duty.every_s, threading.Event())
        threading.Thread(target=keep_doing, args=arguments, daemon=True).start()
