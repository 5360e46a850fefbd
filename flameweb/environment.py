"""Reading settings from the environment, and refusing malformed ones."""

import os
import secrets
from contextlib import suppress
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock
from platformdirs import user_data_dir


def flag(name: str) -> bool:
    value = os.environ.get(name, "0").lower()
    if value not in ("0", "1", "false", "true"):
        raise ImproperlyConfigured(f'{name} must be 0 or 1, not "{value}".')
    return value in ("1", "true")


def choice(name: str, default: str, *others: str) -> str:
    if (value := os.environ.get(name) or default) not in (default, *others):
        raise ImproperlyConfigured(
            f'{name} must be {" or ".join((default, *others))}, not "{value}".'
        )
    return value


def names(name: str) -> list[str]:
    return os.environ.get(name, "").replace(",", " ").split()


def number(name: str, default: int) -> int:
    value = os.environ.get(name, str(default))
    if not value.isdecimal() or int(value) == 0:
        raise ImproperlyConfigured(f'{name} must be a whole number above 0, not "{value}".')
    return int(value)


def address(name: str, *schemes: str) -> SplitResult:
    """Empty if it is not set. A refusal does not quote it, since it may hold a password."""
    with suppress(ValueError):
        parts = urlsplit(value := os.environ.get(name, ""))
        if not value or (parts.scheme in schemes and parts.hostname and parts.port != 0):
            return parts
    starts = " or ".join(f"{scheme}://" for scheme in schemes)
    raise ImproperlyConfigured(f"{name} must be an address that begins with {starts}.")


def data_folder() -> Path:
    """Create the data folder, for its owner's eyes only."""
    folder = Path(os.environ.get("FLAMEWEB_DATA_DIR") or user_data_dir("flameweb")).expanduser()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in ("database", "files", "cache", "broker", "incoming"):
            (folder / name).mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(
            f"The data folder {folder} cannot be used: {error.strerror}. Set FLAMEWEB_DATA_DIR."
        ) from error
    return folder.resolve()


def secret_key(folder: Path) -> str:
    """This installation's key, generated on first use."""
    path = folder / "database" / "secret-key"
    with FileLock(path.with_suffix(".lock")):
        path.touch(mode=0o600)
        if not path.read_text():
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text()
