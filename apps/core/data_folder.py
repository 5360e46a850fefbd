"""The data folder. Only a command that stores something may create it."""

import tempfile
from pathlib import Path

from django.conf import settings
from django.db import connection

from ml.errors import InputError

FOLDERS = ("database", "files", "cache", "broker", "incoming", "keys")


def holds_an_installation() -> bool:
    if connection.vendor == "sqlite":  # connecting would create the file
        return Path(connection.settings_dict["NAME"]).exists()
    return (
        settings.DATA_DIR.joinpath("database").is_dir()
        and "accounts_user" in connection.introspection.table_names()
    )


def require_installation() -> None:
    if not holds_an_installation():
        database = "" if connection.vendor == "sqlite" else " and FLAMEWEB_DATABASE_URL"
        raise InputError(
            f"There is no FlameWeb installation at {settings.DATA_DIR}. "
            f"Check FLAMEWEB_DATA_DIR{database}, or start one with `flameweb serve`."
        )


def create() -> None:
    """Make what is missing, readable by its owner only, and keep temporary files in it."""
    try:
        for folder in (settings.DATA_DIR, *(settings.DATA_DIR / name for name in FOLDERS)):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"The data folder {settings.DATA_DIR} cannot be used: {error.strerror}. Set "
            "FLAMEWEB_DATA_DIR to a folder that you can write to."
        ) from error
    # Request bodies and the members of zips are large, and the system's own folder may be small.
    tempfile.tempdir = str(settings.INCOMING_DIR)
