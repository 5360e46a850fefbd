import os
import threading
from typing import Any

from apps.accounts import command
from apps.jobs import presence
from apps.monitoring.monitor import Monitor


class Command(command.Service):
    help = "Watch the live cameras. Several monitors share them. `serve` starts one."

    def handle(self, **_: Any) -> None:
        os.environ.setdefault("OMP_NUM_THREADS", "1")  # each camera has a thread of its own
        presence.announce("monitor")
        Monitor().run(threading.Event())
