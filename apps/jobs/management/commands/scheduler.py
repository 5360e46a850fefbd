import threading
from typing import Any

from apps.core import command
from apps.jobs import heartbeat, periodic


class Command(command.ServiceCommand):
    help = (
        "Run the repeating work: send alarms, queue interrupted jobs again, detect stopped "
        "monitors and delete old data. `serve` starts this."
    )

    def handle(self, **_: Any) -> None:
        heartbeat.start_heartbeat("scheduler")
        periodic.start(periodic.RunsIn.SCHEDULER)
        threading.Event().wait()
