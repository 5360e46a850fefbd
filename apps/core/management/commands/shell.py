from django.core.management.commands import shell

from apps.core import command


class Command(command.Command, shell.Command):
    """Django's shell, after bringing the database up to date."""

    installation = command.Installation.OPTIONAL
