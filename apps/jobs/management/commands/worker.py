import os
import socket
import threading
import warnings
from argparse import SUPPRESS, ArgumentParser
from typing import Any

from celery.exceptions import SecurityWarning

from apps.core import command
from apps.jobs import heartbeat, periodic
from apps.jobs.gpus import visible_gpus
from apps.jobs.models import Queue
from apps.jobs.subprocesses import supervising
from flameweb.celery import app


class Command(command.ServiceCommand):
    help = "Run the jobs of one queue, one at a time. The gpu queue runs one job on each GPU."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("queue", choices=Queue.values)
        parser.add_argument("--gpu", help=SUPPRESS)

    def handle(self, *, queue: str, gpu: str | None, **_: Any) -> None:
        if gpu:
            os.environ["CUDA_VISIBLE_DEVICES"] = gpu
        gpus = visible_gpus() if queue == Queue.GPU else []
        if len(gpus) > 1:
            with supervising([["worker", queue, "--gpu", each.uuid] for each in gpus]):
                threading.Event().wait()
        heartbeat.start_heartbeat(queue, gpu="".join(map(str, gpus)))
        periodic.start(periodic.RunsIn.EVERY_MACHINE)
        # Celery warns against running as root because of pickled messages. Ours are JSON.
        warnings.simplefilter("ignore", SecurityWarning)
        app.Worker(
            hostname=f"{queue}-{os.getpid()}@{socket.gethostname()}",
            queues=[queue],
            pool="solo",
            concurrency=1,
            quiet=True,
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
        ).start()
