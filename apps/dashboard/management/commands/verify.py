from typing import Any

from apps.accounts import command
from apps.dashboard.upkeep.verifying import faults, strays
from apps.datasets.models import StoredFile
from ml.errors import InputError


class Command(command.Command):
    help = "Read every stored file, and check it against its hash and the database."

    def handle(self, **_: Any) -> str:
        for name in strays():
            self.note(
                f"{name} is not in the database. Unless an import is running, it can be deleted."
            )
        if found := list(faults()):
            raise InputError("\n".join(found))
        return f"The database and all {StoredFile.objects.count():,} files are whole."
