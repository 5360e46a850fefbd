"""Cameras on HTTP: an MJPEG stream, or an address that gives one JPEG on each request."""

import io
import math
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import chain

import av
import httpx2
from PIL import Image

from ml.errors import InputError
from ml.readers.cameras.login import Login
from ml.readers.cameras.packets import OPEN_TIMEOUT_S, QUICK_START, READ_TIMEOUT_S, Packet, demux
from ml.readers.cameras.tls import Trust
from ml.readers.limits import limits

JPEG_START = b"\xff\xd8"
LARGEST_JPEG = 32 * 2**20
MOST_REQUESTS = 8
"""For one picture: redirects, each with its sign-in."""


def packets(
    address: str, login: Login, trust: Trust, *, snapshots_a_second: int
) -> Iterator[Packet]:
    with closing(Client(address, login, trust)) as client:
        previous = None
        while True:
            began_s = time.monotonic()
            with client.get() as chunks:
                start = _start_of(chunks)
                if not start.startswith(JPEG_START):
                    yield from _mjpeg(chain([start], chunks))
                    return
                jpeg = _whole(start, chunks)
            # A camera that is asked faster than it takes pictures must not look frozen.
            if previous != (previous := (jpeg, math.floor(time.time()))):
                yield _snapshot(jpeg)
            time.sleep(max(began_s + 1 / snapshots_a_second - time.monotonic(), 0))


class Client:
    """It follows redirects, but never from https to http."""

    def __init__(self, address: str, login: Login, trust: Trust) -> None:
        self._url = httpx2.URL(address).copy_with(userinfo=b"")
        self._login, self._trust = login, trust
        self._clients: dict[str, httpx2.Client] = {}
        self._open = ExitStack()

    def close(self) -> None:
        self._open.close()

    @contextmanager
    def get(self) -> Iterator[Iterator[bytes]]:
        url = self._url
        self._login.forget_challenge()
        for _ in range(MOST_REQUESTS):
            answer = self._login_for(url).authorization("GET", url.raw_path.decode())
            headers = {b"Authorization": answer.encode("latin-1")} if answer else {}
            with self._client_for(url).stream("GET", url, headers=headers) as response:
                if response.is_success:
                    yield response.iter_bytes()
                    return
                url = self._follow(response)
                if int(response.headers.get("Content-Length", LARGEST_JPEG)) < 2**16:
                    response.read()  # so that the connection, and its challenge, can be used again
        raise InputError("The camera redirects without end.")

    def _follow(self, response: httpx2.Response) -> httpx2.URL:
        """Where to ask next, after an answer that held no picture."""
        login = self._login_for(response.url)
        if response.status_code == httpx2.codes.UNAUTHORIZED:
            response.headers.encoding = "latin-1"
            login.take_challenge(response.headers.get_list("WWW-Authenticate"))
            return response.url
        if response.status_code == httpx2.codes.FORBIDDEN:
            raise login.refusal()
        if response.next_request is None:
            raise InputError(f"The camera answered with HTTP {response.status_code}.")
        if response.next_request.url.scheme not in ("https", response.url.scheme):
            raise InputError("The camera redirects to an address that is not encrypted.")
        login.forget_challenge()
        return response.next_request.url

    def _login_for(self, url: httpx2.URL) -> Login:
        """The password goes only to the host that it was given for."""
        return self._login if url.host == self._url.host else Login("")

    def _client_for(self, url: httpx2.URL) -> httpx2.Client:
        if (origin := f"{url.scheme}://{url.netloc.decode()}") not in self._clients:
            secure = url.scheme == "https"
            client = httpx2.Client(
                verify=secure
                and self._trust.context_for(url.host, url.port or 443, OPEN_TIMEOUT_S),
                timeout=httpx2.Timeout(OPEN_TIMEOUT_S, read=READ_TIMEOUT_S),
                trust_env=False,
            )
            self._clients[origin] = self._open.enter_context(client)
        return self._clients[origin]


class ChunkReader:
    """A file for FFmpeg, which gives what has arrived and does not wait for more."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._chunk = chunks, io.BytesIO()
        self.fault: httpx2.HTTPError | None = None

    def read(self, size: int) -> bytes:
        try:
            while not (data := self._chunk.read(size)):
                self._chunk = io.BytesIO(next(self._chunks))
        except httpx2.HTTPError as fault:
            self.fault = fault  # PyAV would print it, with its traceback
            return b""
        except StopIteration:
            return b""
        return data


def _mjpeg(chunks: Iterator[bytes]) -> Iterator[Packet]:
    """The format is forced, so that a camera cannot answer with a playlist of other addresses."""
    reader, sent = ChunkReader(chunks), False
    with suppress(av.FFmpegError), av.open(reader, "r", "mpjpeg", QUICK_START) as container:
        for packet in demux(container, stamped=False):
            sent = True
            yield packet
    if reader.fault:
        raise reader.fault
    if not sent:
        raise InputError("The address gives neither a JPEG nor an MJPEG stream.")


def _start_of(chunks: Iterator[bytes]) -> bytes:
    start = b""
    while len(start) < len(JPEG_START) and (chunk := next(chunks, None)) is not None:
        start += chunk
    return start


def _whole(start: bytes, chunks: Iterator[bytes]) -> bytes:
    jpeg, deadline_s = bytearray(start), time.monotonic() + OPEN_TIMEOUT_S
    for chunk in chunks:
        jpeg += chunk
        if len(jpeg) > LARGEST_JPEG or time.monotonic() > deadline_s:
            raise InputError(
                f"The camera's picture takes over {LARGEST_JPEG // 2**20} MB, "
                f"or over {OPEN_TIMEOUT_S:.0f} s."
            )
    return bytes(jpeg)


def _snapshot(jpeg: bytes) -> Packet:
    try:
        limits().check_pixels(*Image.open(io.BytesIO(jpeg)).size)
    except (OSError, Image.DecompressionBombError):
        raise InputError("The camera's picture cannot be read as a JPEG.") from None
    data = av.Packet(jpeg)
    data.is_keyframe = True
    return Packet(data, "mjpeg")
