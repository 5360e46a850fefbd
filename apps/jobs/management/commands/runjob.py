import os
from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from apps.core import data_folder
from apps.jobs.attempt import Attempt
from apps.jobs.models import Job, Queue, Status


class Command(BaseCommand):
    help = "Run a job that a worker has claimed. Only workers need this command."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("job", type=int)
        parser.add_argument("attempt", type=int)

    def handle(self, *, job: int, attempt: int, **_: Any) -> None:
        data_folder.create()  # it also puts this process's temporary files there
        if claimed := Job.objects.filter(pk=job, attempt=attempt, status=Status.RUNNING).first():
            if claimed.queue != Queue.INFER:
                os.nice(10)  # live cameras and pages come first
            Attempt(claimed).run()
