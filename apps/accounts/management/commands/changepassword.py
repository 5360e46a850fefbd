from django.contrib.auth.management.commands import changepassword

from apps.core import command


class Command(command.Command, changepassword.Command):
    """Django's own, on an installation that is known to be there and up to date."""
