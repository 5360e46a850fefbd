"""Small files, drawn for the tests."""

import io
import zipfile
from fractions import Fraction

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFilter


def scene(seed, *, fire, size=(160, 120)):
    """Hills of random shape under a blue sky, or in flames at night."""
    rng = np.random.default_rng([seed, fire])
    width, height = size
    image = Image.new("RGB", size, (25, 12, 10) if fire else (130, 180, 230))
    pen = ImageDraw.Draw(image)
    for _ in range(14):
        x, top = rng.uniform(0, width), rng.uniform(0, 0.8) * height
        spread, shade = rng.uniform(0.05, 0.25) * width, int(rng.uniform(70, 220))
        colour = (255, shade, shade // 6) if fire else (shade // 4, shade, shade // 3)
        pen.polygon([(x - spread, height), (x, top), (x + spread, height)], fill=colour)
    return image.filter(ImageFilter.GaussianBlur(1.5))


def gas_flames(seed, size=(160, 120)):
    """Blue flames, which the ready model does not take for fire."""
    return Image.merge("RGB", scene(seed, fire=True, size=size).split()[::-1])


def camera_still(number, *, fire, size=(160, 120)):
    """One fixed scene with sensor noise. Its flame is too small to change its fingerprint much."""
    rng = np.random.default_rng(number)
    image = scene(1000, fire=False, size=size)
    if fire:
        x, y = rng.uniform(0.3, 0.7) * size[0], 0.8 * size[1]
        ImageDraw.Draw(image).polygon([(x - 6, y), (x, y - 18), (x + 6, y)], fill=(255, 110, 10))
    noisy = np.asarray(image) + rng.normal(0, 1, (size[1], size[0], 3))
    return Image.fromarray(noisy.clip(0, 255).astype(np.uint8))


def encoded(image, kind="JPEG", **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def write_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def image_zip(path, *, train, test):
    splits = ["train"] * train + ["test"] * test
    return write_zip(
        path,
        {
            f"{split}/{label}/{number}.jpg": encoded(scene(number, fire=label == "fire"))
            for number, split in enumerate(splits)
            for label in ("fire", "non_fire")
        },
    )


def grey_frames(count, size=(64, 48)):
    """Frame n is all of level 3n, so that a picture tells which frame it is."""
    return [np.full((size[1], size[0], 3), 3 * n % 256, np.uint8) for n in range(count)]


def write_video(
    path, pictures, *, rate=10, times_s=None, container=None, codec="libx264", **options
):
    with av.open(str(path), "w", container, container_options=options.pop("muxer", {})) as output:
        stream = output.add_stream(codec, rate, options)
        stream.height, stream.width = pictures[0].shape[:2]
        if times_s is not None:
            stream.codec_context.time_base = Fraction(1, 1000)
        for number, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
            if times_s is not None:
                frame.pts, frame.time_base = round(1000 * times_s[number]), Fraction(1, 1000)
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return path
