"""Splitting an RTSP connection into its messages, and the video that lies between them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ml.errors import InputError

INTERLEAVED = ord("$")
"""Begins a block of video: then come a channel, and a length in two bytes (RFC 2326, 10.12)."""
FIRST_LINE = re.compile(rb"RTSP/\d|[A-Z_]+ \S+ RTSP/\d")
END_OF_HEAD = re.compile(rb"\r?\n\r?\n")
LONGEST_MESSAGE = 2**20


@dataclass(frozen=True)
class Message:
    head: str
    """The first line and the headers, read as Latin-1."""
    body: bytes = b""

    def __bytes__(self) -> bytes:
        return f"{self.head}\r\n\r\n".encode("latin-1") + self.body

    @property
    def status(self) -> int | None:
        """None for a request."""
        return int(found[1]) if (found := re.match(r"RTSP/\S+ +([0-9]{3})", self.head)) else None

    def header(self, name: str) -> list[str]:
        return [value.strip() for value in re.findall(rf"(?im)^{name} *:(.*)$", self.head)]

    def renumbered(self, by: int) -> "Message":
        head = re.sub(r"(?im)^CSeq: *([0-9]{1,9})", lambda n: f"CSeq: {int(n[1]) + by}", self.head)
        return Message(head, self.body)


def split(received: bytearray) -> Iterator[Message | bytes]:
    """Remove and yield the complete parts of the buffer. Adjacent video blocks are joined."""
    while received:
        if received[0] == INTERLEAVED:
            if not (end := _end_of_video(received)):
                return
            yield bytes(received[:end])
        elif FIRST_LINE.match(received):
            if (found := _message(received)) is None:
                break
            message, end = found
            yield message
        elif stray := re.search(rb"\n|\$(?=[\x00-\x07])", received):
            end = stray.end() if stray[0] == b"\n" else stray.start()
        else:
            break
        del received[:end]
    if len(received) > LONGEST_MESSAGE:
        raise InputError("The camera did not answer in RTSP. Check the port in its address.")


def _end_of_video(received: bytearray) -> int:
    end, size = 0, len(received)
    while end + 4 <= size and received[end] == INTERLEAVED:
        if (following := end + 4 + (received[end + 2] << 8 | received[end + 3])) > size:
            break
        end = following
    return end


def _message(received: bytearray) -> tuple[Message, int] | None:
    if (blank_line := END_OF_HEAD.search(received)) is None:
        return None
    head = received[: blank_line.start()].decode("latin-1")
    length = re.search(r"(?im)^Content-Length *: *([0-9]{1,9})", head)
    end = blank_line.end() + (int(length[1]) if length else 0)
    body = bytes(received[blank_line.end() : end])
    return (Message(head, body), end) if end <= len(received) else None
