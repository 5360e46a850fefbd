from typing import Any

from apps.core import command
from apps.datasets.models import StoredFile
from apps.operations.verification import faults, unlisted_files
from ml.errors import InputError


class Command(command.Command):
    help = "Read every stored file, and check it against its hash and the database."

    def handle(self, **_: Any) -> str:
        for name in unlisted_files():
            self.note(
                f"{name} is not in the database. Unless an import is running, it can be deleted."
            )
        if found := list(faults()):
            raise InputError("\n".join(found))
        return f"The database and all {StoredFile.objects.count():,} files are intact."
