"""What every `flameweb` command shares."""

import signal
import sys
from typing import Any

from django.core import checks
from django.core.management import BaseCommand
from django.db import OperationalError

from apps.accounts.upgrading import upgrade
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
        try:
            upgrade()
            limits()  # a malformed one is refused now, and not blamed on some file
            return super().execute(*args, **options)
        except InputError as error:
            sys.exit(str(error))
        except OSError as error:
            sys.exit(f"{error.filename or 'flameweb'}: {error.strerror or error}.")
        except OperationalError as error:
            sys.exit(f"The database cannot be used: {str(error).strip().splitlines()[0]}")
        except KeyboardInterrupt:
            self.stderr.write("Stopped.")
            sys.exit(130)

    def note(self, text: str) -> None:
        """Tell the person something, apart from the output that a script reads."""
        self.stderr.write(text, style_func=str)


class Service(Command):
    """A command that runs until it is stopped. It first checks the settings."""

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
