"""Copying every row from one database to another. Each may be SQLite or PostgreSQL."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from django.apps import apps
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.db.backends.sqlite3.base import DatabaseWrapper
from django.db.models import Model

from apps.core.database_upgrade import copy_sqlite, needs_migration

SECOND_DATABASE = "aside"
BATCH = 500


def own_models() -> list[type[Model]]:
    """FlameWeb's models. Django's own tables hold only sessions and rows that migrations create."""
    return [model for model in apps.get_models() if model.__module__.startswith("apps.")]


@contextmanager
def opened(path: Path) -> Iterator[str]:
    """Open an SQLite file as a second database, migrate it, and yield its alias."""
    setting = {"ENGINE": "django.db.backends.sqlite3", "NAME": path}
    complete = connections.configure_settings({"default": setting})["default"]
    connections[SECOND_DATABASE] = DatabaseWrapper(complete, SECOND_DATABASE)
    try:
        if needs_migration(SECOND_DATABASE):
            call_command("migrate", database=SECOND_DATABASE, verbosity=0, skip_checks=True)
        yield SECOND_DATABASE
    finally:
        connections[SECOND_DATABASE].close()
        del connections[SECOND_DATABASE]


def snapshot(path: Path) -> None:
    """Write a consistent copy of the database to an SQLite file, without blocking writers."""
    connection = connections[DEFAULT_DB_ALIAS]
    if connection.vendor == "sqlite":
        copy_sqlite(path)
        return
    with opened(path) as target, transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        copy_rows(DEFAULT_DB_ALIAS, target)


def copy_rows(source: str, target: str) -> None:
    """Copy in one transaction. It uses SQL, because saving a model would reset its time stamps."""
    connection = connections[target]
    quoted = connection.ops.quote_name
    with transaction.atomic(target), connection.cursor() as cursor:
        for model in own_models():
            fields, table = model._meta.concrete_fields, quoted(model._meta.db_table)
            columns = ", ".join(quoted(str(field.column)) for field in fields)
            row = f"({', '.join(['%s'] * len(fields))})"
            rows = model._base_manager.using(source).order_by()
            remaining = rows.values_list(*(field.attname for field in fields)).iterator(BATCH)
            cursor.execute(f"DELETE FROM {table}")
            while batch := list(islice(remaining, BATCH)):
                values = [
                    field.get_db_prep_save(value, connection)
                    for each in batch
                    for field, value in zip(fields, each, strict=True)
                ]
                cursor.execute(
                    f"INSERT INTO {table} ({columns}) VALUES {', '.join([row] * len(batch))}",
                    values,
                )
        for statement in connection.ops.sequence_reset_sql(no_style(), own_models()):
            cursor.execute(statement)
