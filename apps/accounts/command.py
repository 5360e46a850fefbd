"""What every `flameweb` command shares."""

import sys
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from ml.errors import InputError
from ml.readers.limits import limits


class Command(BaseCommand):
    """Brings the database up to date first, and ends a refusal with one plain message."""

    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--force-color",
        "--no-color",
        "--pythonpath",
        "--settings",
        "--traceback",
        "--verbosity",
        "--version",
    }

    def execute(self, *args: Any, **options: Any) -> str | None:
        _migrate()
        try:
            limits()  # a malformed one is refused now, and not blamed on some file
            return super().execute(*args, **options)
        except InputError as error:
            sys.exit(str(error))
        except OSError as error:
            sys.exit(f"{error.filename or 'flameweb'}: {error.strerror or error}.")
        except KeyboardInterrupt:
            self.stderr.write("Stopped.")
            sys.exit(130)

    def note(self, text: str) -> None:
        """Tell the person something, apart from the output that a script reads."""
        self.stderr.write(text, style_func=str)


def _migrate() -> None:
    with FileLock(settings.DATA_DIR / "database" / "migrate.lock"):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)
