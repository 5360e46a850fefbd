from django.core.management.commands import migrate

from apps.core import data_folder


class Command(migrate.Command):
    """Django's migrate, after creating the data folder."""

    def run_from_argv(self, argv: list[str]) -> None:
        data_folder.create()
        super().run_from_argv(argv)
