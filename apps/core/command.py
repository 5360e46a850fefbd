"""What every `flameweb` command shares."""

import signal
import sys
from collections.abc import Sequence
from enum import Enum, auto
from typing import Any

from django.core import checks
from django.core.management import BaseCommand
from django.db import DatabaseError

from apps.core import data_folder
from apps.core.database_upgrade import upgrade
from ml.errors import InputError
from ml.readers.limits import limits


class Installation(Enum):
    """Whether a command needs an existing installation, creates one, or can do without."""

    REQUIRED = auto()
    CREATED = auto()
    OPTIONAL = auto()


class Command(BaseCommand):
    """Upgrades the database first, and reports an expected error in one line, not a traceback."""

    installation = Installation.REQUIRED
    creating_actions: tuple[str, ...] = ()
    """Sub-commands that create an installation, whatever `installation` says."""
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
        try:
            creating = options.get("action") in self.creating_actions
            _open(Installation.CREATED if creating else self.installation)
            limits()  # Report a malformed limit setting now, not later as an error in some file.
            return super().execute(*args, **options)
        except InputError as error:
            sys.exit(str(error))
        except OSError as error:
            sys.exit(f"{error.filename or 'flameweb'}: {error.strerror or error}.")
        except DatabaseError as error:
            sys.exit(f"The database cannot be used: {str(error).strip().splitlines()[0]}")
        except KeyboardInterrupt:
            self.stderr.write("Stopped.")
            sys.exit(130)

    def note(self, text: str) -> None:
        """Write to standard error, to keep it out of the output that a script reads."""
        self.stderr.write(text, style_func=str)


class ServiceCommand(Command):
    """A command that runs until it is stopped. It first checks the settings."""

    installation = Installation.CREATED

    def execute(self, *args: Any, **options: Any) -> str | None:
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, signal.default_int_handler)
        found = checks.run_checks(tags=["flameweb"])
        lines = [f"{each.msg} {each.hint}" for each in found]
        if any(each.is_serious() for each in found):
            sys.exit("\n".join(lines))
        for line in lines:
            self.note(line)
        return super().execute(*args, **options)


def table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _open(installation: Installation) -> None:
    if installation is Installation.REQUIRED:
        data_folder.require_installation()
    if installation is Installation.OPTIONAL and not data_folder.holds_an_installation():
        return
    data_folder.create()
    upgrade()
