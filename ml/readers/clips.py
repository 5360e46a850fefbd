"""Writing H.264 that any browser plays: a span of a recording, or a folder of stills."""

import io
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain, takewhile
from pathlib import Path
from typing import BinaryIO

import av
from PIL import Image

from ml.readers.frames import Frame
from ml.readers.video import Video

CLIP_WIDTH = 640
MILLISECOND = Fraction(1, 1000)


def clip(video: Video, start_s: float, length_s: float) -> bytes:
    """An MP4 of one short span, whatever the recording's codec."""
    frames = video.frames_from(start_s)
    return encoded(next(frames), takewhile(lambda each: each.offset_s < start_s + length_s, frames))


def encoded(first: Frame, others: Iterable[Frame]) -> bytes:
    output, frames = io.BytesIO(), chain([first], others)
    timed = ((frame.offset_s - first.offset_s, frame.preview(CLIP_WIDTH)) for frame in frames)
    write_video(timed, output, quality=23)
    return output.getvalue()


def write_video(
    pictures: Iterable[tuple[float, Image.Image]], target: Path | BinaryIO, *, quality: int
) -> None:
    """Encode pictures at their offsets, in the size of the first. A lower `quality` is better."""
    remaining: Iterator[tuple[float, Image.Image]] = iter(pictures)
    first = next(remaining)
    with av.open(str(target) if isinstance(target, Path) else target, "w", "mp4") as container:
        options = {"preset": "ultrafast", "crf": str(quality)}
        stream = container.add_stream("libx264", options=options, time_base=MILLISECOND)
        assert isinstance(stream, av.VideoStream)
        stream.width, stream.height = (max(side - side % 2, 2) for side in first[1].size)
        stream.codec_context.time_base = MILLISECOND
        written = -1
        for offset_s, picture in chain([first], remaining):
            frame = av.VideoFrame.from_image(picture)  # type: ignore[no-untyped-call]
            written = max(round(offset_s * 1000), written + 1)
            frame.pts, frame.time_base = written, MILLISECOND
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def write_repeated(clip: Path, target: Path, *, every_s: int, until_s: int) -> None:
    """Write a long video by repeating a short one, without re-encoding it."""
    with av.open(str(target), "w") as output:
        for start_s in range(0, until_s, every_s):
            with av.open(str(clip)) as source:
                if not start_s:
                    stream = output.add_stream_from_template(source.streams.video[0])
                for packet in source.demux(video=0):
                    if packet.pts is not None and packet.dts is not None:
                        shift = int(start_s / packet.time_base)
                        packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                        packet.stream = stream
                        output.mux(packet)
