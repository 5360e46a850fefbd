"""Fetching from a camera's address, through redirects and sign-in.

It is built on the standard library, because stricter clients refuse many cameras' headers.
"""

import string
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.client import HTTPConnection, HTTPResponse, HTTPSConnection
from io import BufferedReader
from ssl import SSLEOFError
from urllib.parse import SplitResult, quote, urljoin, urlsplit

from ml.errors import InputError
from ml.readers.cameras.login import Login
from ml.readers.cameras.packets import OPEN_TIMEOUT_S
from ml.readers.cameras.tls import Trust

PORTS = {"http": 80, "https": 443}
CHUNK = 2**16
MAX_REQUESTS = 8
"""The most requests for one picture, counting redirects and sign-ins."""


class Client:
    """An HTTP client for cameras. It follows redirects, but never from https to http."""

    def __init__(self, address: str, login: Login, trust: Trust) -> None:
        self._url, self._login, self._trust = urlsplit(address), login, trust
        self._connections: dict[tuple[str, str, int], HTTPConnection] = {}

    def close(self) -> None:
        for connection in self._connections.values():
            connection.close()

    @contextmanager
    def get(self) -> Iterator[Iterator[bytes]]:
        """Request the address, and yield the body's chunks as they arrive."""
        url = self._url
        self._login.forget_challenge()
        for _ in range(MAX_REQUESTS):
            with self._request(connection := self._connection_to(url), url) as response:
                if response.status == HTTPStatus.OK:
                    yield iter(lambda: response.read1(CHUNK), b"")
                    return
                url = self._follow(url, response)
                response.read(CHUNK if response.length is not None or response.chunked else 0)
                if not response.isclosed():
                    connection.close()
        raise InputError("The camera redirected the request too many times. Check its address.")

    def _request(self, connection: HTTPConnection, url: SplitResult) -> HTTPResponse:
        target = quote((url.path or "/") + f"?{url.query}" * bool(url.query), string.punctuation)
        headers = {"User-Agent": "FlameWeb", "Accept": "*/*"}
        if answer := self._login_for(url).authorization("GET", target):
            headers["Authorization"] = answer

        def send() -> HTTPResponse:
            connection.request("GET", target, headers=headers)
            return connection.getresponse()

        if connection.sock:
            with suppress(ConnectionError, SSLEOFError):  # the camera closed it without saying so
                return send()
            connection.close()
        return send()

    def _follow(self, url: SplitResult, response: HTTPResponse) -> SplitResult:
        """The address to request next, after a response other than 200 OK."""
        login = self._login_for(url)
        if response.status == HTTPStatus.UNAUTHORIZED:
            login.take_challenge(response.headers.get_all("WWW-Authenticate", []))
            return url
        if response.status == HTTPStatus.FORBIDDEN:
            raise login.refusal()
        if response.status // 100 != 3 or not (location := response.getheader("Location")):
            raise InputError(f"The camera answered with HTTP {response.status}.")
        onward = urlsplit(urljoin(url.geturl(), location))
        if onward.scheme not in ("https", url.scheme):
            raise InputError("The camera redirects to an address that is not encrypted.")
        login.forget_challenge()
        return onward

    def _login_for(self, url: SplitResult) -> Login:
        """The password goes only to the host that it was given for."""
        return self._login if url.hostname == self._url.hostname else Login("")

    def _connection_to(self, url: SplitResult) -> HTTPConnection:
        host, port = url.hostname or "", url.port or PORTS[url.scheme]
        if (origin := (url.scheme, host, port)) not in self._connections:
            connection = HTTPConnection(host, port, OPEN_TIMEOUT_S)
            if url.scheme == "https":
                context = self._trust.context_for(host, port, OPEN_TIMEOUT_S)
                connection = HTTPSConnection(host, port, timeout=OPEN_TIMEOUT_S, context=context)
            connection.response_class = LenientResponse
            self._connections[origin] = connection
        return self._connections[origin]


class LenientResponse(HTTPResponse):
    """The standard parser ignores every header after one that has a space in its name."""

    def begin(self) -> None:
        socket_file, self.fp = self.fp, RepairedHeaders(self.fp)  # type: ignore[assignment]
        super().begin()
        self.fp = socket_file


class RepairedHeaders:
    def __init__(self, file: BufferedReader) -> None:
        self._file, self.close, self.flush = file, file.close, file.flush

    def readline(self, limit: int) -> bytes:
        if (line := self._file.readline(limit)).startswith(b"HTTP/") or not line[:1].strip():
            return line
        name, _, value = line.partition(b":")
        return b"".join(name.split()) + b":" + (value or b"\n")
