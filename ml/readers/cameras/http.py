"""Cameras on HTTP: an MJPEG stream, or an address that gives one JPEG on each request."""

import io
import math
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from http.client import HTTPException
from itertools import chain

import av
from PIL import Image

from ml.errors import InputError
from ml.readers.cameras.http_client import Client
from ml.readers.cameras.login import Login
from ml.readers.cameras.packets import OPEN_TIMEOUT_S, QUICK_START, Packet, demux
from ml.readers.cameras.tls import Trust
from ml.readers.limits import limits

JPEG_START = b"\xff\xd8"
LARGEST_JPEG = 32 * 2**20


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
                jpeg = _read_jpeg(start, chunks)
            # Skip repeats within a second, or a camera with a low frame rate looks frozen.
            second = math.floor(time.time())
            if (jpeg, second) != previous:
                yield _snapshot(jpeg)
            previous = jpeg, second
            time.sleep(max(began_s + 1 / snapshots_a_second - time.monotonic(), 0))


class ChunkReader:
    """A file-like object for FFmpeg. `read` returns what has arrived, without filling `size`."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._chunk = chunks, io.BytesIO()
        self.fault: Exception | None = None

    def read(self, size: int) -> bytes:
        try:
            while not (data := self._chunk.read(size)):
                self._chunk = io.BytesIO(next(self._chunks))
        except (OSError, HTTPException) as fault:
            self.fault = fault  # raised later, or PyAV would print its traceback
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
        raise InputError(
            "The address gives neither a JPEG nor an MJPEG stream. "
            "Look up the stream's address in the camera's manual."
        )


def _start_of(chunks: Iterator[bytes]) -> bytes:
    start = b""
    while len(start) < len(JPEG_START) and (chunk := next(chunks, None)) is not None:
        start += chunk
    return start


def _read_jpeg(start: bytes, chunks: Iterator[bytes]) -> bytes:
    jpeg, deadline_s = bytearray(start), time.monotonic() + OPEN_TIMEOUT_S
    for chunk in chunks:
        jpeg += chunk
        if len(jpeg) > LARGEST_JPEG or time.monotonic() > deadline_s:
            raise InputError(
                f"The camera's picture is larger than {LARGEST_JPEG // 2**20} MB, or took more "
                f"than {OPEN_TIMEOUT_S:.0f} s to arrive. Lower the camera's resolution."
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
