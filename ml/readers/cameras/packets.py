"""A camera's compressed pictures."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import av
from av.container import InputContainer

from ml.errors import InputError
from ml.readers.limits import limits

OPEN_TIMEOUT_S, READ_TIMEOUT_S = 10.0, 5.0
QUICK_START = {"fpsprobesize": "0", "analyzeduration": "500000"}
"""FFmpeg options that shorten its probing of a new stream, which takes 5 s by default."""


@dataclass(frozen=True)
class Packet:
    data: "av.Packet[Any]"
    codec: str
    extradata: bytes | None = None
    stamp_s: float | None = None
    """The time stamp by the camera's own clock, if the stream has one."""


def demux(container: InputContainer, *, stamped: bool) -> Iterator[Packet]:
    if not container.streams.video or container.streams.video[0].codec_context is None:
        raise InputError("The camera sends no video that can be decoded. Set it to send H.264.")
    stream = container.streams.video[0]
    limits().check_pixels(stream.width, stream.height)
    codec = stream.codec_context
    for data in container.demux(stream):
        if data.size:
            stamp_s = float(data.pts * data.time_base) if stamped and data.pts is not None else None
            yield Packet(data, codec.name, codec.extradata, stamp_s)
