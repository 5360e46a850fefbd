from argparse import ArgumentParser
from typing import Any

from django.forms.models import model_to_dict
from django.template.defaultfilters import filesizeformat

from apps.core import command
from apps.core.errors import cleaned
from apps.operations.disk_forecast import forecast
from apps.operations.forms import RetentionForm
from apps.operations.models import Retention
from apps.operations.retention import set_retention

HEADINGS = ("History", "Kept for", "Added each day", "Growth in a year")


class Command(command.Command):
    help = "Show or set how long history is kept, with a forecast of disk use."

    def add_arguments(self, parser: ArgumentParser) -> None:
        for name in RetentionForm.Meta.fields:
            parser.add_argument(f"--{name}", metavar="DAYS", help='days to keep them, or "forever"')

    def handle(self, **options: Any) -> str:
        kept = Retention.current()
        if given := {
            name: "" if options[name] == "forever" else options[name]
            for name in RetentionForm.Meta.fields
            if options[name]
        }:
            cleaned(RetentionForm(model_to_dict(kept) | given, instance=kept))
            set_retention(kept, user=None)
        expected = forecast(kept)
        rows = [
            (
                kind.name.capitalize(),
                f"{kind.kept_days:,} days" if kind.kept_days else "no limit",
                filesizeformat(kind.bytes_a_day),
                filesizeformat(kind.added_in_a_year),
            )
            for kind in expected.kinds
        ]
        return f"{command.table([HEADINGS, *rows])}\n{expected.outlook}"
