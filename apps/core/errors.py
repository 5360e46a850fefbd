"""Turning input errors and outages into messages, so that views need not catch them."""

import errno
import logging
from typing import Any

from django.contrib import messages
from django.db import InterfaceError, OperationalError
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, JsonResponse, UnreadablePostError
from django.shortcuts import redirect
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme
from rest_framework.exceptions import ParseError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from ml.errors import InputError

logger = logging.getLogger(__name__)

DISK_FULL = "The disk is full. Make room, and retry."
NO_DATABASE = "The database is not answering. Try again."


def outage_message(error: BaseException) -> str | None:
    """A plain message if the disk is full or the database is down, and otherwise None."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return DISK_FULL
    # SQLite, PostgreSQL and safetensors report a full disk only in their error text.
    if not isinstance(error, InputError) and any(
        words in str(error) for words in ("disk is full", "No space left on device")
    ):
        return DISK_FULL
    return NO_DATABASE if isinstance(error, OperationalError | InterfaceError) else None


def cleaned(form: BaseForm) -> dict[str, Any]:
    """Return a form's values or raise InputError, for a form with no page to show its errors."""
    if not form.is_valid():
        problems = (
            " ".join([f"{form[name].label}:"] * (name in form.fields) + list(map(str, errors)))
            for name, errors in form.errors.items()
        )
        raise InputError(" ".join(problems))
    return form.cleaned_data


class ErrorMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if cause := outage_message(exception):
            logger.error("%s %s", cause, exception)
            return JsonResponse({"detail": cause}, status=503, headers={"Retry-After": "5"})
        if isinstance(exception, UnreadablePostError):
            return JsonResponse({"detail": "The request was cut off."}, status=400)
        if not isinstance(exception, InputError):
            return None
        if request.method != "POST" or "HX-Request" in request.headers:
            return HttpResponse(
                str(exception), status=400, content_type="text/plain; charset=utf-8"
            )
        messages.error(request, str(exception))
        back = request.headers.get("Referer", "")
        return redirect(back if url_has_allowed_host_and_scheme(back, request.get_host()) else "/")


def api_exception_handler(exception: Exception, context: dict[str, Any]) -> Response | None:
    api_error = ParseError(str(exception)) if isinstance(exception, InputError) else exception
    return exception_handler(api_error, context)
