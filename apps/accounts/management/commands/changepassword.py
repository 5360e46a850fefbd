from django.contrib.auth.management.commands import changepassword

from apps.core import command


class Command(command.Command, changepassword.Command):
    """Django's changepassword, after checking that the installation exists and is up to date."""
