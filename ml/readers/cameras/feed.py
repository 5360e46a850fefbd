"""A camera's live frames, with a buffer of recent video for alarm clips."""

import queue
import threading
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from http.client import HTTPException
from itertools import groupby
from urllib.parse import urlsplit

import av
from av.video.reformatter import VideoReformatter

from ml.errors import InputError, os_error_text
from ml.readers.cameras import http, http_client, rtsp
from ml.readers.cameras.login import Login
from ml.readers.cameras.packets import Packet
from ml.readers.cameras.tls import Trust
from ml.readers.decoding_slots import decoding_slot
from ml.readers.frames import Frame
from ml.readers.pacing import ArrivalClock, Backlog

SCHEMES = (*rtsp.PORTS, *http_client.PORTS)
BUFFER_S = 40


@dataclass(eq=False)
class _Connection:
    arrivals: "queue.SimpleQueue[_Arrival | InputError]" = field(default_factory=queue.SimpleQueue)
    ended: threading.Event = field(default_factory=threading.Event)
    newest_key_frame_s: float = 0
    newest_picture_s: float = field(default_factory=time.time)


@dataclass(frozen=True)
class _Arrival:
    at_s: float
    packet: Packet
    connection: _Connection


class CameraFeed:
    def __init__(self, address: str, trust: Trust, *, snapshots_a_second: int) -> None:
        self._address, self.login, self.trust = address, Login(address), trust
        self._snapshots_a_second = snapshots_a_second
        self._recent: deque[_Arrival] = deque()
        self.working_on_s: float | None = None
        self.last_dropped_s = 0.0

    def frames(self, stop: threading.Event) -> Iterator[Frame]:
        # A separate thread receives packets, so that slow decoding cannot delay their times.
        connection = _Connection()
        threading.Thread(target=self._receive, args=[connection], daemon=True).start()
        try:
            for frame in _decoded(self._packets_to_decode(connection, stop)):
                connection.newest_picture_s = frame.offset_s
                yield frame
        finally:
            self.working_on_s = None
            connection.ended.set()

    def between(self, start_s: float, end_s: float) -> Iterator[Frame]:
        recent = [each for each in list(self._recent) if each.at_s < end_s]
        keys = [n for n, each in enumerate(recent) if each.packet.data.is_keyframe]
        first = max((n for n in keys if recent[n].at_s <= start_s), default=0)
        return (frame for frame in _decoded(recent[first:]) if frame.offset_s >= start_s)

    def _receive(self, connection: _Connection) -> None:
        fault, clock = InputError("The camera ended its stream."), ArrivalClock()
        try:
            with closing(self._packets()) as packets:
                for packet in packets:
                    if connection.ended.is_set():
                        break
                    self._buffer(
                        _Arrival(clock.time_of(time.time(), packet.stamp_s), packet, connection)
                    )
        except InputError as error:
            fault = error
        except (av.ExitError, TimeoutError):
            fault = InputError("The camera did not answer in time.")
        except (av.FFmpegError, OSError, HTTPException, ValueError) as error:
            fault = InputError(f"The camera could not be read: {os_error_text(error)}.")
        finally:
            connection.arrivals.put(fault)

    def _packets(self) -> Generator[Packet]:
        if urlsplit(self._address).scheme in rtsp.PORTS:
            yield from rtsp.packets(self._address, self.login, self.trust)
        else:
            yield from http.packets(
                self._address, self.login, self.trust, snapshots_a_second=self._snapshots_a_second
            )

    def _buffer(self, arrival: _Arrival) -> None:
        if arrival.at_s - arrival.connection.newest_picture_s > BUFFER_S:
            advice = (
                "The camera's JPEGs are damaged or cut off. Check the camera and its network."
                if arrival.packet.codec == "mjpeg"
                else "Set the camera to send key frames more often."
            )
            raise InputError(f"No picture could be decoded for {BUFFER_S} s. {advice}")
        self._recent.append(arrival)
        while arrival.at_s - self._recent[0].at_s > BUFFER_S:
            self._recent.popleft()
        if arrival.packet.data.is_keyframe:
            arrival.connection.newest_key_frame_s = arrival.at_s
        arrival.connection.arrivals.put(arrival)

    def _packets_to_decode(
        self, connection: _Connection, stop: threading.Event
    ) -> Iterator[_Arrival]:
        """Yield packets in order, each while holding a decoding slot.

        When decoding stays behind, skip to the next key frame. Nothing is skipped until that key
        frame has arrived, since decoding cannot resume without one.
        """
        backlog, dropping = Backlog(), False
        while not stop.is_set():
            if connection.arrivals.empty():
                self.working_on_s = None
            try:
                arrival = connection.arrivals.get(timeout=0.5)
            except queue.Empty:
                continue
            if isinstance(arrival, InputError):
                raise arrival
            self.working_on_s = arrival.at_s
            too_late = backlog.should_drop(arrival.at_s)
            dropping &= not arrival.packet.data.is_keyframe
            dropping |= too_late and connection.newest_key_frame_s > arrival.at_s
            if dropping:
                self.last_dropped_s = arrival.at_s
            else:
                with decoding_slot(arrival.at_s):
                    yield arrival


def _decoded(arrivals: Iterable[_Arrival]) -> Iterator[Frame]:
    """Each connection has a decoder of its own, which begins at a key frame."""
    scaler = VideoReformatter()
    for _, own in groupby(arrivals, key=lambda each: (each.connection, each.packet.extradata)):
        decoder = None
        for arrival in own:
            if decoder is None and not arrival.packet.data.is_keyframe:
                continue
            if decoder is None:
                decoder = av.CodecContext.create(arrival.packet.codec, "r")
                decoder.extradata = arrival.packet.extradata
                if arrival.packet.codec == "mjpeg":
                    # By default, FFmpeg gives a corrupt picture for a JPEG that is cut off.
                    decoder.options = {"err_detect": "explode"}
            assert isinstance(decoder, av.VideoCodecContext)
            try:
                pictures = decoder.decode(arrival.packet.data)
            except av.FFmpegError:
                continue
            for picture in pictures:
                yield Frame(arrival.at_s, picture, scaler)
