"""Finding which installation a backup belongs to, so that no other one overwrites it."""

import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path

from django.conf import settings

from apps.accounts.models import User
from apps.jobs.models import Job
from apps.operations.models import Backup
from ml.errors import InputError


def mark_as_restored() -> None:
    Backup.objects.create()  # a backup of format 1 has no Backup row
    Backup.objects.update(restored=True)


def require_own_backup(database: Path, *, take_over: bool) -> None:
    """Raise InputError unless this installation made the backup.

    An installation that was restored from the backup may be only a test, so it needs `take_over`.
    """
    folder = database.parents[1]
    try:
        with closing(
            sqlite3.connect(f"{database.resolve().as_uri()}?immutable=1", uri=True)
        ) as old:
            known, restored = _recognise(old)
    except sqlite3.DatabaseError as error:
        raise InputError(
            f"{database} cannot be read ({error}), so FlameWeb cannot tell which installation this "
            "backup belongs to. Choose a new folder."
        ) from error
    if not known:
        raise InputError(
            f"{folder} holds the backup of another installation, not of the one at "
            f"{settings.DATA_DIR}. Nothing was changed. Check FLAMEWEB_DATA_DIR, or choose a new "
            "folder."
        )
    if restored and not take_over:
        raise InputError(
            f"{folder} holds the backup of the installation that this one was restored from. "
            "Nothing was changed. If this installation has replaced that one, run the command "
            "once with --take-over."
        )


def _recognise(old: sqlite3.Connection) -> tuple[bool, bool]:
    """Whether the backup is this installation's, and whether that is only through a restore."""
    marked = old.execute("PRAGMA table_info(dashboard_backup)").fetchone()
    latest = "SELECT id FROM dashboard_backup ORDER BY started_at DESC"
    if marked and (mark := old.execute(latest).fetchone()):
        row = Backup.objects.filter(pk=mark[0]).first()
        return row is not None, row is not None and row.restored
    # A backup of format 1 has no Backup row. Match its first user, or else its last job.
    if joined := _time(old, "SELECT min(date_joined) FROM accounts_user"):
        known = User.objects.filter(date_joined=joined).exists()
    else:
        created = _time(old, "SELECT max(created_at) FROM jobs_job")
        known = created is None or Job.objects.filter(created_at=created).exists()
    return known, Backup.objects.filter(restored=True).exists()


def _time(old: sqlite3.Connection, query: str) -> datetime | None:
    (text,) = old.execute(query).fetchone()
    return datetime.fromisoformat(f"{text}Z") if text else None
