import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from django.db import migrations

from apps.monitoring.models.addresses import without_secrets


def erase(apps: Any, editor: Any) -> None:
    """A dropped column's bytes stay in the database's files until those are written afresh."""
    connection = editor.connection
    with connection.cursor() as cursor:
        if connection.vendor != "sqlite":
            cursor.execute("VACUUM FULL monitoring_camera, monitoring_destination")
            return
        cursor.execute("VACUUM")
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    for path in Path(connection.settings_dict["NAME"]).parent.glob("before-upgrade-*.sqlite3"):
        with closing(sqlite3.connect(path, isolation_level=None)) as copy:
            columns = {row[1] for row in copy.execute("PRAGMA table_info(monitoring_camera)")}
            if "address" in columns:
                copy.create_function("without_secrets", 1, without_secrets)
                copy.executescript(
                    "UPDATE monitoring_camera SET address = without_secrets(address);"
                    "UPDATE monitoring_destination SET address = without_secrets(address), "
                    "secret = ''; VACUUM"
                )


class Migration(migrations.Migration):
    atomic = False
    dependencies = [("monitoring", "0004_remove_clear_addresses")]

    operations = [migrations.RunPython(erase)]
