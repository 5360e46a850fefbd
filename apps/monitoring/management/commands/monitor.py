import os
import threading
from typing import Any

from apps.core import command
from apps.jobs import heartbeat
from apps.monitoring.capture.monitor import Monitor


class Command(command.ServiceCommand):
    help = (
        "Run a monitor, which records the state of live cameras and raises their alarms. "
        "If several monitors run, they share the cameras. `flameweb serve` already runs one."
    )

    def handle(self, **_: Any) -> None:
        os.environ.setdefault("OMP_NUM_THREADS", "1")  # each camera has a thread of its own
        heartbeat.start_heartbeat("monitor")
        Monitor().run(threading.Event())
