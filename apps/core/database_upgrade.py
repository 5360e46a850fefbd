"""Bringing the database up to date, which every command does first."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone
from filelock import FileLock

from ml.errors import InputError

logger = logging.getLogger(__name__)

ADVISORY_LOCK = 0x464C414D45


def upgrade() -> None:
    """Apply pending migrations. An SQLite database is first copied within its own folder."""
    with _migration_lock():
        if not needs_migration():
            return
        if connection.vendor == "sqlite" and connection.introspection.table_names():
            name = f"before-upgrade-{timezone.now():%Y%m%dT%H%M%SZ}.sqlite3"
            logger.warning("Upgrading the database, after copying it to database/%s.", name)
            copy_sqlite(settings.DATA_DIR / "database" / name)
        call_command("migrate", verbosity=0, skip_checks=True)


def needs_migration(alias: str = DEFAULT_DB_ALIAS) -> bool:
    """Whether migrations are pending. Raises InputError if a newer release wrote the data."""
    executor = MigrationExecutor(connections[alias])
    loader = executor.loader
    if unknown := set(loader.applied_migrations) - set(loader.disk_migrations or ()):
        raise InputError(
            f"These data were stored by a newer FlameWeb (migration {'.'.join(min(unknown))}). "
            "Upgrade FlameWeb to open them. Nothing was changed."
        )
    return bool(executor.migration_plan(loader.graph.leaf_nodes()))


def copy_sqlite(target: Path) -> None:
    """Write a consistent copy of the SQLite database, even while others are writing to it."""
    connection.ensure_connection()
    with closing(sqlite3.connect(target)) as copy:
        connection.connection.backup(copy)


@contextmanager
def _migration_lock() -> Iterator[None]:
    if connection.vendor == "sqlite":
        with FileLock(settings.DATA_DIR / "database" / "migrate.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [ADVISORY_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [ADVISORY_LOCK])
