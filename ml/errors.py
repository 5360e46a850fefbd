"""The one kind of error whose message is meant for the person using the product."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(Exception):
    """Something a person can put right. The message names the cause and the way out."""


@contextmanager
def about(name: str) -> Iterator[None]:
    """Say which file an error from inside is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
