"""Live pictures: from a camera, or from a recording played at its own pace."""

import math
import queue
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any, Protocol
from urllib.parse import urlsplit

import av
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from ml.errors import InputError
from ml.readers.frames import Frame
from ml.readers.limits import limits
from ml.readers.turns import turn
from ml.readers.video import Video

# The format is forced, so that a camera cannot answer with a playlist of other addresses.
FORMATS = {"rtsp": "rtsp", "rtsps": "rtsp", "http": "mpjpeg", "https": "mpjpeg"}
OPTIONS = {
    "protocol_whitelist": "http,https,tcp,tls,rtp",
    "rtsp_transport": "tcp",
    "allowed_media_types": "video",
    "fpsprobesize": "0",
    "analyzeduration": "500000",
}
OPEN_TIMEOUT_S, READ_TIMEOUT_S = 10.0, 5.0
LATEST_S = 1.5
"""A frame that has waited longer than this is dropped."""
REMEMBERED_S = 40


class Feed(Protocol):
    """A frame's `offset_s` is its time in seconds since 1970."""

    def frames(self, stop: threading.Event) -> Iterator[Frame]:
        """Until told to stop, or a recording's end. A camera that fails raises InputError."""

    def between(self, start_s: float, end_s: float) -> Iterator[Frame]:
        """Recent frames, again."""


@dataclass(frozen=True)
class _Arrival:
    at_s: float
    packet: "av.Packet[Any]"
    codec: str
    extradata: bytes | None


class CameraFeed:
    """RTSP, or MJPEG over HTTP. No message of it holds the address, which may hold a password."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._recent: deque[_Arrival] = deque()

    def frames(self, stop: threading.Event) -> Iterator[Frame]:
        # A thread of its own notes each arrival, however far decoding lags.
        arrivals: queue.SimpleQueue[_Arrival | InputError] = queue.SimpleQueue()
        ended = threading.Event()
        threading.Thread(target=self._receive, args=(arrivals, ended), daemon=True).start()
        try:
            yield from _decoded(self._in_time(arrivals, stop))
        finally:
            ended.set()

    def between(self, start_s: float, end_s: float) -> Iterator[Frame]:
        recent = [each for each in list(self._recent) if each.at_s < end_s]
        keys = [n for n, each in enumerate(recent) if each.packet.is_keyframe]
        first = max((n for n in keys if recent[n].at_s <= start_s), default=min(keys, default=0))
        return (frame for frame in _decoded(iter(recent[first:])) if frame.offset_s >= start_s)

    def _receive(
        self, arrivals: "queue.SimpleQueue[_Arrival | InputError]", ended: threading.Event
    ) -> None:
        fault = "The camera ended its stream."
        try:
            with self._open() as container:
                stream = container.streams.video[0]
                limits().check_pixels(stream.width, stream.height)
                codec = stream.codec_context
                for packet in takewhile(lambda _: not ended.is_set(), container.demux(stream)):
                    if packet.size:
                        arrivals.put(_Arrival(time.time(), packet, codec.name, codec.extradata))
        except (av.ExitError, av.TimeoutError):
            fault = "The camera did not answer in time."
        except av.FFmpegError as error:
            fault = f"The camera could not be read: {error.strerror}."
        except InputError as error:
            fault = str(error)
        finally:
            arrivals.put(InputError(fault))

    def _open(self) -> InputContainer:
        container = av.open(
            self._address,
            format=FORMATS[urlsplit(self._address).scheme],
            container_options=OPTIONS,
            timeout=(OPEN_TIMEOUT_S, READ_TIMEOUT_S),
        )
        if not container.streams.video or container.streams.video[0].codec_context is None:
            container.close()
            raise InputError("The camera sends no video that can be decoded.")
        return container

    def _in_time(
        self, arrivals: "queue.SimpleQueue[_Arrival | InputError]", stop: threading.Event
    ) -> Iterator[_Arrival]:
        """Once behind, skip to the next key frame: those between cannot be decoded alone."""
        skipping = True
        while not stop.is_set():
            with suppress(queue.Empty):
                if isinstance(arrival := arrivals.get(timeout=0.5), InputError):
                    raise arrival
                self._recent.append(arrival)
                while arrival.at_s - self._recent[0].at_s > REMEMBERED_S:
                    self._recent.popleft()
                late = time.time() - arrival.at_s > LATEST_S
                if not (skipping := late or (skipping and not arrival.packet.is_keyframe)):
                    with turn(arrival.at_s):
                        yield arrival


def _decoded(arrivals: Iterator[_Arrival]) -> Iterator[Frame]:
    scaler, decoder, setting = VideoReformatter(), None, None
    for arrival in arrivals:
        if decoder is None or setting != (arrival.codec, arrival.extradata):
            decoder, setting = (
                av.CodecContext.create(arrival.codec, "r"),
                (arrival.codec, arrival.extradata),
            )
            decoder.extradata = arrival.extradata
        assert isinstance(decoder, av.VideoCodecContext)
        try:
            pictures = decoder.decode(arrival.packet)
        except av.FFmpegError:
            continue
        for picture in pictures:
            yield Frame(arrival.at_s, picture, scaler)


class ReplayFeed:
    """It starts on a whole second, so that its seconds hold the same frames as the file's."""

    def __init__(self, video: Video) -> None:
        # On one thread, like a camera: more only cost time, when many are watched.
        self._video, self.start_s = replace(video, threads=1), 0

    def frames(self, stop: threading.Event) -> Iterator[Frame]:
        self.start_s = math.ceil(time.time())
        frames = self._timed(self._video.frames())
        frame = next(frames, None)
        while frame and not stop.wait(max(frame.offset_s - time.time(), 0)):
            with turn(frame.offset_s):
                if time.time() - frame.offset_s < LATEST_S:
                    yield frame
                frame = next(frames, None)

    def between(self, start_s: float, end_s: float) -> Iterator[Frame]:
        frames = self._timed(self._video.frames_from(max(start_s - self.start_s, 0)))
        return takewhile(lambda frame: frame.offset_s < end_s, frames)

    def _timed(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        return (replace(frame, offset_s=self.start_s + frame.offset_s) for frame in frames)
