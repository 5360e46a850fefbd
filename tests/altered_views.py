"""Video as a faulty or differently set camera would have recorded it, made by FFmpeg's filters."""

import re
from fractions import Fraction
from itertools import takewhile

import av


def _frames(path, seconds):
    with av.open(str(path)) as container:
        yield from takewhile(lambda frame: frame.time < seconds, container.decode(video=0))


def _looped(path, seconds):
    while True:
        yield from _frames(path, seconds)


def during(start_s, end_s, filters):
    """The same filters, each with arguments, applied only between two times."""
    enable = rf":enable=between(t\,{start_s}\,{end_s})"
    return ",".join(text + enable for text in filters.split(","))


def _chain(graph, node, filters):
    for text in filter(None, re.split(r"(?<!\\),", filters)):
        name, _, arguments = text.partition("=")
        node.link_to(node := graph.add(name, arguments or None))
    return node


def alter(source, target, filters="", *, seconds=420, neighbour=None):
    """Write the first `seconds` of `source` through `filters`, such as "hflip,fps=5".

    `neighbour` is (video, seconds, filters): a loop that is laid over the source before `filters`.
    """
    with av.open(str(source)) as container:
        stream = container.streams.video[0]
        rate, shape = stream.average_rate, {"width": stream.width, "height": stream.height}
    graph, step = av.filter.Graph(), 1 / Fraction(rate)
    inputs = [graph.add_buffer(**shape, format="yuv420p", time_base=step)]
    videos, node = [_frames(source, seconds)], inputs[0]
    if neighbour:
        videos.append(_looped(*neighbour[:2]))
        inputs.append(graph.add_buffer(**shape, format="yuv420p", time_base=step))
        node = graph.add("blend", "all_mode=lighten")
        _chain(graph, inputs[0], "format=gbrp").link_to(node, 0, 0)
        _chain(graph, inputs[1], f"{neighbour[2]},format=gbrp").link_to(node, 0, 1)
    _chain(graph, node, f"{filters},format=yuv420p").link_to(sink := graph.add("buffersink"))
    graph.configure()

    target.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(target), "w") as container:
        stream = container.add_stream("libx264", rate, {"preset": "veryfast"})
        stream.width, stream.height = shape.values()
        for number, frames in enumerate(zip(*videos, strict=False)):
            for buffer, frame in zip(inputs, frames, strict=True):
                frame.pts, frame.time_base = number, step
                buffer.push(frame)
            try:
                while frame := sink.pull():
                    frame.pict_type = av.video.frame.PictureType.NONE
                    container.mux(stream.encode(frame))
            except BlockingIOError:  # the filters need another frame
                continue
        container.mux(stream.encode())
    return target
