from typing import Any

from apps.burner.models import Run
from apps.core import command
from apps.dashboard.services import start_demo
from apps.jobs.foreground import run_in_foreground
from apps.registry.command_line import format_proportion


class Command(command.Command):
    help = "Simulate two days of a burner, train on one, and classify the other."
    installation = command.Installation.CREATED

    def handle(self, **_: Any) -> str:
        run = Run.objects.get(pk=run_in_foreground(lambda: start_demo(user=None)).result["run"])
        return (
            f"On a simulated day that it had not seen, the model agreed with the log for "
            f"{format_proportion(run.scores['with_lag']['accuracy'])} of the seconds.\n"
            f"Run `flameweb serve`, and open {run.get_absolute_url()} to see the timeline."
        )
