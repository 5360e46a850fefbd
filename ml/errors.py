"""The one kind of error whose message is meant for the person using the product."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(Exception):
    """Something a person can put right. The message names the cause and the way out."""


@contextmanager
def naming_file(name: str) -> Iterator[None]:
    """Prefix the file's name to any InputError that is raised inside the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


def os_error_text(error: BaseException) -> str:
    """The operating system's text for an error. A library's own text may reveal an address."""
    cause: BaseException | None = error
    while cause and not getattr(cause, "strerror", None):
        cause = cause.__cause__ or cause.__context__
    return str(getattr(cause, "strerror", type(error).__name__))


def error_message(what_happened: str, error: Exception) -> str:
    """A sentence for a page, from any error."""
    return (
        str(error)
        if isinstance(error, InputError)
        else f"{what_happened} ({os_error_text(error)})."
    )
