"""Video, streamed frame by frame and timed by its own time stamps, never by its header."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from ml.errors import InputError
from ml.machine import cores
from ml.readers.frames import ROUNDING_S, Clock, Frame, prefetch
from ml.readers.limits import MB, limits
from ml.readers.motion_jpeg import is_motion_jpeg
from ml.readers.pixel_scale import SIXTEEN_BITS, Scale, shared_scale
from ml.readers.unsupported_formats import SOUND

# Playlist formats are left out: they would make the decoder open other files, or URLs.
CONTAINERS = "mov,avi,matroska,mpeg,mpegts,dhav,asf,flv,mxf,h264,hevc,mpegvideo,m4v"
UNTIMED_FORMATS = ("h264", "hevc", "mjpeg")
ASSUMED_RATE = 25.0
"""Frames a second, for a stream that carries neither time stamps nor a rate."""
BULK_DECODING_THREADS = min(3 * cores(), 16)
"""More threads than cores, as most wait for reference frames. FFmpeg advises 16 at most."""
LARGE_FRAME_BYTES, LARGE_FRAME_THREADS = 16 * MB, 2
"""Frames larger than 8-bit 4K are not decoded far ahead, as each one is held in memory."""
LEAST_BYTES_PER_PIXEL = 1.5
SCALE_FIRST_FRAMES, SCALE_LATER_FRAMES = 100, 50
"""The frames from which a video of more than 8 bits gets its scale."""
NO_VIDEO = "This file holds no video. If it was cut off, export it again."

ProgressHook = Callable[[float], None]
"""Called with the approximate fraction of a file that has been read. It may raise, to cancel."""


@dataclass(frozen=True, kw_only=True)
class VideoInfo:
    frames: int
    duration_s: float
    width: int
    height: int
    created: datetime | None = None
    """The start according to the file's metadata."""
    assumed_rate: float | None = None
    """The frame rate that was assumed, if the video has no time stamps."""
    damaged: bool = False


@dataclass(frozen=True)
class Video:
    path: Path
    time_scale: float = 1.0
    """Multiplies every offset. It corrects an assumed frame rate."""
    threads: int = 0
    """The number of decoding threads. 0 uses every core."""

    def can_be_read(self) -> bool:
        with suppress(InputError), self._open():
            return True
        return False

    def frames(self, faults: list[Exception] | None = None) -> Iterator[Frame]:
        """Every frame that can be decoded. What is wrong with the others is added to `faults`."""
        with self._open() as container:
            clock = Clock(1 / _rate(container))
            scaler, scale = VideoReformatter(), self._scale(container)
            pictures = self._decode(container, [] if faults is None else faults)
            for picture, following in pairwise(chain(pictures, [None])):
                assert picture is not None
                offset_s = clock.offset_of(picture.time, following.time if following else None)
                yield Frame(offset_s * self.time_scale, picture, scaler, scale)

    def all_frames(self, faults: list[Exception] | None = None) -> Iterator[Frame]:
        """Like `frames`, with more threads and prefetching: slower to start, faster overall."""
        with self._open() as container:
            large = _frame_bytes(container) > LARGE_FRAME_BYTES
        bulk = replace(self, threads=BULK_DECODING_THREADS)
        yield from self.frames(faults) if large else prefetch(bulk.frames(faults))

    def describe(
        self,
        on_progress: ProgressHook = lambda _: None,
        on_frames: Callable[[Iterator[Frame]], None] = lambda frames: None,
    ) -> VideoInfo:
        """Measure by decoding, since headers misstate both length and rate.

        `on_frames` is given the frames as they pass, so that it need not decode them again.
        """
        faults: list[Exception] = []
        count, size, last_s, step_s = 0, (0, 0), 0.0, 1 / ASSUMED_RATE
        with self._open() as container:
            stated_s = (container.duration or math.inf) / av.time_base
            header_duration_s, created = _header_duration_s(container), _creation_time(container)
            assumed_rate = _rate(container) if container.format.name in UNTIMED_FORMATS else None

        def counted() -> Iterator[Frame]:
            nonlocal count, size, last_s, step_s
            for count, frame in enumerate(self.all_frames(faults), 1):
                if count == 1:
                    size = frame.size
                elif frame.offset_s > last_s:
                    step_s = min(frame.offset_s - last_s, 1.0)
                last_s = frame.offset_s
                if count % 100 == 0:
                    on_progress(min(last_s / abs(stated_s), 1))
                yield frame

        on_frames(frames := counted())
        deque(frames, maxlen=0)
        if not count:
            raise InputError("No picture in this video can be decoded. Export it again.")
        return VideoInfo(
            frames=count,
            duration_s=round(last_s + step_s, 3),
            width=size[0],
            height=size[1],
            created=created,
            assumed_rate=assumed_rate,
            damaged=bool(faults) or header_duration_s > last_s + step_s + 1,
        )

    def created(self) -> datetime | None:
        """The start according to the file's metadata."""
        with self._open() as container:
            return _creation_time(container)

    def frames_from(self, offset_s: float) -> Iterator[Frame]:
        """The frames from `offset_s` on. If the video ends sooner, its last one."""
        first = next(self.frames())
        last = first
        for frame in self._from_a_little_before(first, offset_s):
            last = frame
            if frame.offset_s + ROUNDING_S >= offset_s:
                yield frame
        if last.offset_s + ROUNDING_S < offset_s:
            yield last

    def _from_a_little_before(self, first: Frame, offset_s: float) -> Iterator[Frame]:
        origin_s = first.picture.time
        if origin_s is None:
            yield from self._from_the_last_key_frame(first, offset_s)
            return
        # Program and transport streams seek only roughly, and may land past the target.
        for lead_s in (0, 2, 15):
            with self._open() as container:
                try:
                    container.seek(
                        int((origin_s + offset_s / self.time_scale - lead_s) * av.time_base)
                    )
                except av.FFmpegError:
                    break
                frames = (
                    replace(
                        first, offset_s=(picture.time - origin_s) * self.time_scale, picture=picture
                    )
                    for picture in self._decode(container, [])
                    if picture.time is not None
                )
                landed = next(frames, None)
                if landed and 0 <= landed.offset_s <= offset_s + ROUNDING_S:
                    yield from chain([landed], frames)
                    return
        yield from self.frames()

    def _from_the_last_key_frame(self, first: Frame, offset_s: float) -> Iterator[Frame]:
        """A stream with no time stamps cannot seek, but its packets can be counted undecoded."""
        with self._open() as container:
            step_s = self.time_scale / _rate(container)
            packets = container.demux(video=0)
            begin = 0
            kept: list[av.Packet[Any]] = []
            for number, packet in enumerate(islice(packets, int(offset_s / step_s) + 1)):
                if packet.is_keyframe:
                    begin, kept = number, []
                kept.append(packet)
            for number, picture in enumerate(
                self._decode(container, [], chain(kept, packets)), begin
            ):
                yield replace(first, offset_s=number * step_s, picture=picture)

    def _scale(self, container: InputContainer) -> Scale | None:
        """Grey and RGB video of more than 8 bits may hold a sensor's raw values."""
        layout = container.streams.video[0].format
        if layout and (layout.is_rgb or layout.name.startswith("gray")):
            bits = layout.components[0].bits
            if 8 < bits <= 16:
                return _measure_scale(self.path, self.path.stat().st_mtime_ns, bits)
        return None

    def _sampled_pictures(self) -> Iterator[av.VideoFrame]:
        """The first frames, and then others from all over the video."""
        with self._open() as container:
            pictures = self._decode(container, [])
            yield from islice(pictures, SCALE_FIRST_FRAMES)
            if next(pictures, None) is None or not container.duration:
                return
            for step in range(1, SCALE_LATER_FRAMES + 1):
                with suppress(av.FFmpegError):
                    offset = container.duration * step // SCALE_LATER_FRAMES
                    container.seek((container.start_time or 0) + offset)
                    yield from islice(container.decode(video=0), 1)

    @contextmanager
    def _open(self) -> Iterator[InputContainer]:
        path = self.path.resolve(strict=True)
        # Left to itself, FFmpeg would take any file with JPEGs inside for Motion JPEG.
        known_format = "mjpeg" if is_motion_jpeg(path) else None
        try:
            container = av.open(
                str(path),
                format=known_format,
                options=_decoder_options(),
                container_options={"format_whitelist": known_format or CONTAINERS},
                metadata_errors="replace",
            )
        except av.FFmpegError as error:
            raise InputError(
                "This is not a video that can be read. If it was cut off while being copied or "
                "recorded, export it again."
            ) from error
        with container:
            videos = container.streams.video
            if not videos or videos[0].disposition & av.stream.Disposition.attached_pic:
                raise InputError(SOUND if container.streams.audio else NO_VIDEO)
            if videos[0].codec_context is None:
                raise InputError("This video's codec cannot be decoded. Export it as H.264.")
            yield container

    def _decode(
        self,
        container: InputContainer,
        faults: list[Exception],
        packets: "Iterator[av.Packet[Any]] | None" = None,
    ) -> Iterator[av.VideoFrame]:
        stream = container.streams.video[0]
        limits().check_pixels(stream.width, stream.height)
        frame_bytes, size = _frame_bytes(container), f"{stream.width} x {stream.height}"
        limits().check("frame_bytes", frame_bytes, f"bytes in a frame of {size} pixels")
        stream.codec_context.options = _decoder_options()
        stream.thread_type = "AUTO"
        large = frame_bytes > LARGE_FRAME_BYTES
        stream.thread_count = LARGE_FRAME_THREADS if large else self.threads
        try:
            for packet in packets or container.demux(stream):
                try:
                    yield from stream.decode(packet)
                except av.InvalidDataError as fault:
                    faults.append(fault)
        except av.FFmpegError as fault:
            faults.append(fault)
            with suppress(av.FFmpegError):
                yield from stream.decode(None)


@lru_cache(maxsize=256)
def _measure_scale(path: Path, modified_ns: int, bits: int) -> Scale | None:
    """None if the video looks right as it is. `modified_ns` only keeps the cache fresh."""
    scaler = VideoReformatter()
    frames = (Frame(0, picture, scaler) for picture in Video(path)._sampled_pictures())
    scale = shared_scale((frame.deep_pixels() for frame in frames), depth_is_known=bits < 16)
    return None if scale == SIXTEEN_BITS else scale


def _decoder_options() -> dict[str, str]:
    """FFmpeg decodes frames as it opens a file, and a stream may change its size at any time."""
    with_padding = 1.25  # FFmpeg counts the pixels by which it aligns rows
    most = min(with_padding * limits().frame_bytes / LEAST_BYTES_PER_PIXEL, 2**31 - 1)
    return {"max_pixels": str(int(most))}


def _frame_bytes(container: InputContainer) -> int:
    stream = container.streams.video[0]
    each = stream.format.padded_bits_per_pixel / 8 if stream.format else 0
    return int(stream.width * stream.height * max(each, LEAST_BYTES_PER_PIXEL))


def _rate(container: InputContainer) -> float:
    return float(container.streams.video[0].guessed_rate or ASSUMED_RATE)


def _header_duration_s(container: InputContainer) -> float:
    """The length in the header, in the two formats that state it before the picture data."""
    stream = container.streams.video[0]
    if "mp4" in container.format.name and stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    if "matroska" in container.format.name and len(container.streams) == 1:
        return ((container.duration or 0) - (container.start_time or 0)) / av.time_base
    return 0.0


def _creation_time(container: InputContainer) -> datetime | None:
    try:
        created = datetime.fromisoformat(container.metadata.get("creation_time", ""))
    except ValueError:
        return None
    # A camera whose clock was never set writes its epoch: 1904 or 1970.
    return created if created.year > 1990 else None
