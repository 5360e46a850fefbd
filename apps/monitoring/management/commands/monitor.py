import os
import threading
from typing import Any

from apps.core import command
from apps.jobs import heartbeat
from apps.monitoring.capture.monitor import Monitor


class Command(command.ServiceCommand):
    help = "Watch the live cameras. Several monitors share them. `serve` starts one."

    def handle(self, **_: Any) -> None:
        os.environ.setdefault("OMP_NUM_THREADS", "1")  # each camera has a thread of its own
        heartbeat.start_heartbeat("monitor")
        Monitor().run(threading.Event())
