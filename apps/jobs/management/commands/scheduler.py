import threading
from typing import Any

from apps.accounts import command
from apps.jobs import duties, presence


class Command(command.Service):
    help = "Recover lost jobs, send alarms, notice dead monitors and tidy up. `serve` starts this."

    def handle(self, **_: Any) -> None:
        presence.announce("scheduler")
        duties.start(duties.Place.SCHEDULER)
        threading.Event().wait()
