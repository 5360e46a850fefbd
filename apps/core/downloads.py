"""File downloads, streamed as they are generated."""

import io
import zipfile
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.renderers import JSONRenderer


class AnyMediaType(JSONRenderer):
    """Accepts any Accept header. The view streams the file itself, so this renders only errors."""

    media_type = "*/*"


def downloadable(media_type: str) -> Callable[[Callable[..., Any]], Any]:
    """Make a view set's method a route that downloads a file for one resource."""
    route = action(detail=True, renderer_classes=[JSONRenderer, AnyMediaType])
    return lambda method: extend_schema(responses={(200, media_type): bytes})(route(method))


def download(name: str, content: Iterable[str | bytes], media_type: str) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return StreamingHttpResponse(content, content_type=media_type, headers=headers)


def zip_download(name: str, members: Iterable[tuple[str, IO[bytes]]]) -> StreamingHttpResponse:
    return download(name, zipped(members), "application/zip")


def zipped(members: Iterable[tuple[str, IO[bytes]]]) -> Iterator[bytes]:
    pipe = _Pipe()
    # Images and weights do not shrink, but some readers refuse a streamed member that is "stored".
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=0) as archive:
        for name, source in members:
            with source, archive.open(name, "w") as member:
                while chunk := source.read(2**20):
                    member.write(chunk)
                    yield pipe.drain()
    yield pipe.drain()


class _Pipe(io.RawIOBase):
    """A write buffer that cannot seek, so zipfile never rewrites a header that has been sent."""

    def __init__(self) -> None:
        self._waiting = bytearray()

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._waiting += data
        return len(data)

    def drain(self) -> bytes:
        data, self._waiting = bytes(self._waiting), bytearray()
        return data
