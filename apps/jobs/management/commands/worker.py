import socket
import warnings
from argparse import ArgumentParser
from typing import Any

from celery.exceptions import SecurityWarning

from apps.accounts import command
from apps.jobs.models import Queue
from flameweb.celery import app


class Command(command.Command):
    help = "Take jobs from one queue, one at a time. `serve` starts a worker for each."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("queue", choices=Queue.values)

    def handle(self, *, queue: str, **_: Any) -> None:
        # Celery's alarm about running as root is for pickled messages, and ours are JSON.
        warnings.simplefilter("ignore", SecurityWarning)
        app.Worker(
            hostname=f"{queue}@{socket.gethostname()}",
            queues=[queue],
            pool="solo",
            concurrency=1,
            quiet=True,
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
        ).start()
