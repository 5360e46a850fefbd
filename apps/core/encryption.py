"""Encrypting the passwords that FlameWeb must send on. The key is never put in a backup."""

from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings
from filelock import FileLock

from apps.core.fsync import sync
from ml.errors import InputError


class UnreadableError(InputError):
    def __init__(self) -> None:
        super().__init__(
            "Its address was encrypted under a key that this machine does not have. Enter the "
            "address again, or set FLAMEWEB_ENCRYPTION_KEY to that key."
        )


def encrypt(text: str) -> str:
    if not text:
        return ""
    if not _keys():
        _make_a_key()
    return MultiFernet(_keys()).encrypt(text.encode()).decode()


def decrypt(encrypted: str) -> str:
    if not encrypted:
        return ""
    if not (keys := _keys()):
        raise UnreadableError
    try:
        return MultiFernet(keys).decrypt(encrypted).decode()
    except InvalidToken:
        raise UnreadableError from None


def is_readable(encrypted: str) -> bool:
    try:
        decrypt(encrypted)
    except UnreadableError:
        return False
    return True


def key_source() -> str:
    return "FLAMEWEB_ENCRYPTION_KEY" if settings.ENCRYPTION_KEY else str(_key_file())


def _key_file() -> Path:
    return Path(settings.DATA_DIR, "keys", "encryption.key")


def _keys() -> list[Fernet]:
    """The first key encrypts, and either decrypts, so setting a new key loses no old values."""
    kept = _key_file().read_text().strip() if _key_file().exists() else ""
    return [Fernet(key) for key in (settings.ENCRYPTION_KEY, kept) if key]


def _make_a_key() -> None:
    if settings.REMOTE_FILES:
        raise InputError(
            "With S3, machines share no folder, so they need a shared key to encrypt the "
            "passwords of cameras and destinations. Run `openssl rand -base64 32` once. Set "
            "FLAMEWEB_ENCRYPTION_KEY on each machine to its output."
        )
    path = _key_file()
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            (unfinished := path.with_suffix(".part")).touch(mode=0o600)
            unfinished.write_bytes(Fernet.generate_key() + b"\n")
            sync(unfinished)
            unfinished.replace(path)
            sync(path.parent, path.parent.parent)
