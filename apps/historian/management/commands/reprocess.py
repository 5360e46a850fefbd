from argparse import ArgumentParser
from typing import Any

from django.utils import timezone

from apps.core import command
from apps.historian import services, times
from apps.jobs.foreground import run_in_foreground
from apps.plant.models import Site
from apps.plant.services import find_burner


class Command(command.Command):
    help = (
        "Classify a period of a burner's uploaded video again with its production version, and "
        "update its tags."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("burner", help="the burner's name")
        parser.add_argument("--start", required=True, help="such as 2025-03-17T14:00:00Z, or *-1d")
        parser.add_argument("--end", required=True, help="the end, which is not included")
        parser.add_argument(
            "--replace-live", action="store_true", help="also replace the live camera's states"
        )
        parser.add_argument(
            "--withdraw",
            action="store_true",
            help="set uploaded or replayed seconds that have no video to no signal",
        )

    def handle(self, *, burner: str, start: str, end: str, **options: Any) -> str:
        found, now, zone = find_burner(burner), timezone.now(), Site.current().zone
        run_in_foreground(
            lambda: services.start_reprocessing(
                burner=found,
                start_s=times.second_at(start, now, zone),
                end_s=times.second_at(end, now, zone),
                replace_live=options["replace_live"],
                withdraw=options["withdraw"],
                user=None,
            )
        )
        return f"Reprocessed the tags of {found}."
