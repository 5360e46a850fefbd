"""Reading settings from the environment, and refusing malformed ones."""

import os
import secrets
from base64 import urlsafe_b64decode, urlsafe_b64encode
from contextlib import suppress
from functools import cache
from pathlib import Path
from urllib.parse import SplitResult, parse_qsl, urlencode, urlsplit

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
    """A URL, empty if it is not set. The error does not quote it, since it may hold a password."""
    with suppress(ValueError):
        parts = urlsplit(value := os.environ.get(name, ""))
        if not value or (parts.scheme in schemes and parts.hostname and parts.port != 0):
            return parts
    starts = " or ".join(f"{scheme}://" for scheme in schemes)
    raise ImproperlyConfigured(f"{name} must be an address that begins with {starts}.")


def data_folder() -> Path:
    return (
        Path(os.environ.get("FLAMEWEB_DATA_DIR") or user_data_dir("flameweb"))
        .expanduser()
        .resolve()
    )


@cache
def secret_key(folder: Path) -> str:
    """The key that signs sessions. It is made on first use, and saved if the data folder exists."""
    new = secrets.token_urlsafe(50)
    if not (path := folder / "database" / "secret-key").parent.is_dir():
        return new
    with FileLock(path.with_suffix(".lock")):
        path.touch(mode=0o600)
        if not path.read_text():
            path.write_text(new)
        return path.read_text()


def redis_url(name: str) -> str:
    """A rediss:// address gets certificate checking, which Celery would otherwise skip."""
    parts = address(name, "redis", "rediss")
    if parts.scheme == "rediss":
        verified = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"}
        parts = parts._replace(query=urlencode(verified | dict(parse_qsl(parts.query))))
    return parts.geturl()


def encryption_key(name: str) -> str:
    """The key in URL-safe Base64, as Fernet needs, or empty. The error does not quote it."""
    with suppress(ValueError):
        key = urlsafe_b64decode(value := os.environ.get(name, "").strip())
        if not value or len(key) == 32:
            return urlsafe_b64encode(key).decode()
    raise ImproperlyConfigured(
        f"{name} must be 32 bytes in Base64. Make one with `openssl rand -base64 32`."
    )
