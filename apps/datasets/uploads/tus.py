"""Resumable uploads: tus 1.0.0, with creation, creation-with-upload and termination."""

import base64
import errno
import io
from typing import Any

from django.http import HttpRequest, HttpResponseBase, QueryDict
from django.shortcuts import get_object_or_404
from django.urls import reverse
from filelock import Timeout
from rest_framework import status
from rest_framework.exceptions import APIException, ParseError, UnsupportedMediaType
from rest_framework.parsers import BaseParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.accounts.api import caller
from apps.core.body_limits import max_file_size
from apps.datasets.models import Dataset, Upload
from apps.datasets.uploads import receiving
from ml.errors import InputError
from ml.readers.limits import limits

VERSION = "1.0.0"
PIECE = "application/offset+octet-stream"


def _error_response(code: int, text: str) -> APIException:
    error = APIException(text)
    error.status_code = code
    return error


class UnparsedBody(BaseParser):
    """The CSRF check looks for a form in a POST. This leaves the body for the view to stream."""

    media_type = "*/*"

    def parse(self, *args: Any, **kwargs: Any) -> QueryDict:
        return QueryDict()


class TusView(APIView):
    schema = None  # the protocol has its own specification
    parser_classes = [UnparsedBody]

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        """Some clients cannot send PATCH or DELETE, and name the method in a header."""
        request.method = request.headers.get("X-HTTP-Method-Override", str(request.method)).upper()
        return super().dispatch(request, *args, **kwargs)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if request.method != "OPTIONS" and request.headers.get("Tus-Resumable") != VERSION:
            raise _error_response(
                status.HTTP_412_PRECONDITION_FAILED, f"Send Tus-Resumable: {VERSION}."
            )

    def finalize_response(
        self, request: Request, response: Response, *args: Any, **kwargs: Any
    ) -> Response:
        response["Tus-Resumable"] = response["Tus-Version"] = VERSION
        response["Cache-Control"] = "no-store"
        return super().finalize_response(request, response, *args, **kwargs)

    def options(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Response:
        headers = {
            "Tus-Extension": "creation,creation-with-upload,termination",
            "Tus-Max-Size": str(limits().upload_bytes),
        }
        return Response(status=status.HTTP_204_NO_CONTENT, headers=headers)


class UploadsView(TusView):
    @max_file_size(receiving.largest_file)
    def post(self, request: Request, dataset: int) -> Response:
        size = _count(request, "Upload-Length")
        try:
            limits().check("upload_bytes", size, "bytes")
        except InputError as error:
            raise _error_response(status.HTTP_413_REQUEST_ENTITY_TOO_LARGE, str(error)) from error
        metadata = request.headers.get("Upload-Metadata", "")
        upload = receiving.begin(
            get_object_or_404(Dataset, pk=dataset),
            name=_file_name(metadata),
            size=size,
            metadata=metadata,
            user=caller(request),
        )
        if request.content_type == PIECE:
            try:
                _append(upload, request, offset=0)
            except Exception:
                receiving.abandon(upload)  # the client never learns its address
                raise
        location = reverse("api:upload", args=[upload.pk])
        headers = {"Location": location, "Upload-Offset": str(upload.received)}
        return Response(status=status.HTTP_201_CREATED, headers=headers)


class UploadView(TusView):
    def head(self, request: Request, pk: str) -> Response:
        receiving.mark_if_complete(upload := _own_upload(request, pk))
        headers = {"Upload-Offset": str(upload.received), "Upload-Length": str(upload.size)}
        if upload.metadata:
            headers["Upload-Metadata"] = upload.metadata
        return Response(headers=headers)

    @max_file_size(receiving.largest_file)
    def patch(self, request: Request, pk: str) -> Response:
        upload = _own_upload(request, pk)
        if request.content_type != PIECE:
            raise UnsupportedMediaType(request.content_type)
        _append(upload, request, offset=_count(request, "Upload-Offset"))
        return Response(
            status=status.HTTP_204_NO_CONTENT, headers={"Upload-Offset": str(upload.received)}
        )

    def delete(self, request: Request, pk: str) -> Response:
        receiving.abandon(_own_upload(request, pk))
        return Response(status=status.HTTP_204_NO_CONTENT)


def _own_upload(request: Request, pk: str) -> Upload:
    return get_object_or_404(Upload, pk=pk, owner=caller(request))


def _append(upload: Upload, request: Request, *, offset: int) -> None:
    chunked = "Transfer-Encoding" in request.headers
    length = None if chunked else int(request.headers.get("Content-Length") or 0)
    try:
        receiving.append(upload, offset=offset, piece=request.stream or io.BytesIO(), length=length)
    except receiving.WrongOffsetError as error:
        raise _error_response(
            status.HTTP_409_CONFLICT, "Upload-Offset is wrong. Send HEAD to get the right one."
        ) from error
    except Timeout as error:
        raise _error_response(
            status.HTTP_423_LOCKED, "An earlier piece is still arriving. Try again shortly."
        ) from error
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise _error_response(
            status.HTTP_507_INSUFFICIENT_STORAGE,
            "The server's disk is full. Free some space, and resume.",
        ) from error


def _count(request: Request, header: str) -> int:
    text = request.headers.get(header, "")
    if not (text.isascii() and text.isdigit() and len(text) < 19):
        raise ParseError(f"{header} must be a number of bytes.")
    return int(text)


def _file_name(header: str) -> str:
    pairs = (pair.strip().partition(" ") for pair in header.split(","))
    metadata = {key: value for key, _, value in pairs}
    try:
        return base64.b64decode(metadata["filename"], validate=True).decode()
    except (KeyError, ValueError) as error:
        raise ParseError("Upload-Metadata must hold a filename, as UTF-8 in Base64.") from error
