from typing import Any

from apps.accounts import command
from flameweb.celery import app


class Command(command.Command):
    help = "Ask, every few seconds, for lost jobs to be picked up. `serve` starts this."

    def handle(self, **_: Any) -> None:
        app.Beat(quiet=True).run()
