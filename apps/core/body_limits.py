"""How large a request's body may be. It is checked after access, and before any of it is read."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.core.handlers.wsgi import LimitedStream
from django.http import HttpRequest, QueryDict
from rest_framework import status
from rest_framework.exceptions import APIException

View = TypeVar("View", bound=Callable[..., Any])
Limit = Callable[[], int]

FORM_BYTES = 2**16
"""The allowance for the other form fields that are sent with a file."""


class TooLargeError(APIException, RequestDataTooBig):
    status_code = status.HTTP_413_REQUEST_ENTITY_TOO_LARGE


class ChunkedBody(LimitedStream):
    """A body of unstated length, which is refused at the first byte past its limit."""

    def __init__(self, stream: Any, max_bytes: int) -> None:
        super().__init__(stream, max_bytes + 1)
        self._max_bytes, self._bytes_read = max_bytes, 0

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        self._bytes_read += len(data)
        if self._bytes_read > self._max_bytes:
            raise TooLargeError(f"This request is over the limit of {self._max_bytes:,} bytes.")
        return data


def max_file_size(largest: Limit) -> Callable[[View], View]:
    """Let a view, or a method of a REST view, take a file of up to this many bytes."""

    def mark(view: View) -> View:
        view.largest_file = largest  # type: ignore[attr-defined]
        return view

    return mark


def defer_form_parsing(request: HttpRequest) -> None:
    """Make the form look empty until `enforce_body_limit` has run.

    Otherwise Django's error pages would read the whole body, to look for a CSRF token.
    """
    request.POST = QueryDict()


def enforce_body_limit(request: HttpRequest, view: object) -> None:
    largest_file: Limit | None = getattr(view, "largest_file", None)
    max_bytes = (
        largest_file() + FORM_BYTES if largest_file else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    )
    if "Transfer-Encoding" in request.headers:
        # Django takes a body of unstated length to be empty. Let it read as far as the limit.
        request.META["CONTENT_LENGTH"] = str(max_bytes)
        request._stream = ChunkedBody(request.META["wsgi.input"], max_bytes)  # type: ignore[assignment]
    elif (length := int(request.META.get("CONTENT_LENGTH") or 0)) > max_bytes:
        raise TooLargeError(
            f"This request has {length:,} bytes, and the limit is {max_bytes:,} bytes."
        )
    vars(request).pop("_post", None)
