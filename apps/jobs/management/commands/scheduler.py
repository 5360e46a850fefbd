import threading
from typing import Any

from apps.core import command
from apps.jobs import heartbeat, periodic


class Command(command.ServiceCommand):
    help = "Recover lost jobs, send alarms, notice dead monitors and tidy up. `serve` starts this."

    def handle(self, **_: Any) -> None:
        heartbeat.start_heartbeat("scheduler")
        periodic.start(periodic.RunsIn.SCHEDULER)
        threading.Event().wait()
