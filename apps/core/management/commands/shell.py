from django.core.management.commands import shell

from apps.core import command


class Command(command.Command, shell.Command):
    """Django's own, on a database that is up to date."""

    installation = command.Installation.OPTIONAL
