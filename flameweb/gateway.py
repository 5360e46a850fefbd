"""Handing a request from Uvicorn to Django, so that a slow client holds nobody else up.

A large body is read only as Django asks for it. So access is checked before any of it is taken in,
and an upload that is cut off keeps what had arrived.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import Any

from a2wsgi import WSGIMiddleware
from django.conf import settings
from django.core.wsgi import get_wsgi_application

from apps.datasets.uploads.tus import PIECE

SMALL_BYTES = 2**20
"""A body up to this size is gathered in memory, before its request is given a thread."""
SPOOLED_BYTES = 16 * 2**20
CLIENT_TIMEOUT_S = 30
"""A client that sends or receives nothing for this long is treated as disconnected."""
LINGER_S = 10

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]


class Gateway:
    """An ASGI application. Large uploads have threads of their own."""

    def __init__(self) -> None:
        self._django = get_wsgi_application()
        self._pages: Any = WSGIMiddleware(self._respond, settings.WEB_THREADS)  # type: ignore[arg-type]
        self._uploads: Any = WSGIMiddleware(self._respond, settings.WEB_THREADS)  # type: ignore[arg-type]

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if settings.BEHIND_TLS:
            scope |= _forwarded_scope(scope)
        scope["exchange"] = exchange = Exchange(scope, receive, send)
        if exchange.small:
            await exchange.gather()
        threads = self._pages if exchange.small else self._uploads
        with exchange.spool:
            await threads(scope, exchange.receive, exchange.send)

    def _respond(self, environ: dict[str, Any], start_response: Any) -> Iterator[bytes]:
        """Buffer the response, so that a slow client does not hold the thread.

        Only a response larger than SPOOLED_BYTES is streamed from the thread.
        """
        exchange: Exchange = environ["asgi.scope"]["exchange"]
        with closing(self._django(environ, start_response)) as response:
            chunks = iter(response)
            for chunk in chunks:
                exchange.spool.write(chunk)
                if exchange.spool.tell() > SPOOLED_BYTES:
                    break
            else:
                return
            for chunk in chain(exchange.spooled(), chunks):
                if exchange.disconnected:
                    return
                yield chunk


class Exchange:
    """One HTTP request and its response."""

    def __init__(self, scope: Message, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        self._left_over = scope["state"]
        """The part of the body that `server.Connection` still held when the client disconnected."""
        self._receive, self._send = receive, send
        self._gathered: deque[Message] = deque()
        self._unread, self._cut_off = True, False
        self._resumable = headers.get(b"content-type") == PIECE.encode()
        self._expects_continue = b"expect" in headers
        self._listener: asyncio.Future[Message] | None = None
        self.small = (
            b"transfer-encoding" not in headers
            and int(headers.get(b"content-length", 0)) <= SMALL_BYTES
        )
        self.disconnected = False
        self.spool = SpooledTemporaryFile(SMALL_BYTES)  # noqa: SIM115

    async def gather(self) -> None:
        while self._unread:
            self._gathered.append(await self._next_part())
        # After the body, the only message is a disconnect: the client left, or has its response.
        self._listener = asyncio.ensure_future(self._receive())
        self._listener.add_done_callback(lambda _: setattr(self, "disconnected", True))

    async def receive(self) -> Message:
        """A body that is cut off is an error, unless it is part of a resumable upload."""
        part = self._gathered.popleft() if self._gathered else await self._next_part()
        if self._cut_off and not self._resumable:
            raise ConnectionError("The request was cut off.")
        return part

    def spooled(self) -> Iterator[bytes]:
        """Yield the buffered response, and empty the buffer."""
        self.spool.seek(0)
        yield from iter(partial(self.spool.read, 2**18), b"")
        self.spool.truncate(0)

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.body" and not message.get("more_body"):
            for chunk in self.spooled():
                await self._send_in_time(message | {"body": chunk, "more_body": True})
            await self._linger()
        await self._send_in_time(message)

    async def _send_in_time(self, message: Message) -> None:
        if self.disconnected:
            return
        try:
            await asyncio.wait_for(self._send(message), CLIENT_TIMEOUT_S)
        except TimeoutError:
            self.disconnected = True

    async def _linger(self) -> None:
        """Read and discard a rejected body, since many clients send it all before they listen."""
        with suppress(TimeoutError):
            async with asyncio.timeout(LINGER_S):
                while self._unread and not self._expects_continue:
                    await self._next_part()

    async def _next_part(self) -> Message:
        try:
            part = await asyncio.wait_for(self._receive(), CLIENT_TIMEOUT_S)
        except TimeoutError:
            part, self.disconnected = {"type": "http.disconnect"}, True
        self._unread, self._expects_continue = part.get("more_body", False), False
        if part["type"] == "http.disconnect":
            self._cut_off = not self._left_over.get("whole")
            return {"body": self._left_over.pop("body", b"")}
        return part


def _forwarded_scope(scope: Message) -> Message:
    """Trust only the last X-Forwarded-For address, which the proxy wrote.

    Clients can forge others.
    """
    forwarded = b",".join(value for name, value in scope["headers"] if name == b"x-forwarded-for")
    address = forwarded.decode("latin-1").rpartition(",")[2].strip()
    return {"scheme": "https", "client": (address, 0) if address else scope["client"]}
