import io
from datetime import UTC, datetime
from itertools import pairwise
from zoneinfo import ZoneInfo

import av
import numpy as np
import pytest
from PIL import Image

from ml.errors import InputError
from ml.readers.clips import clip
from ml.readers.file_kinds import FileKind, kind_of
from ml.readers.file_scan import FileScan
from ml.readers.frames import Clock
from ml.readers.sources import walk
from ml.readers.start_time import start_in_name
from ml.readers.video import Video
from tests.samples import encoded, grey_frames, write_video

FORMS = [
    ("mp4", "libx264"),
    ("mov", "libx264"),
    ("avi", "mpeg4"),
    ("avi", "libx264"),
    ("matroska", "libx264"),
    ("mpeg", "mpeg2video"),
    ("mpegts", "libx264"),
    ("mxf", "mpeg2video"),
    ("h264", "libx264"),
    ("hevc", "libx265"),
]


def level(frame):
    return round(frame.rgb().mean() / 3)


@pytest.mark.parametrize(("container", "codec"), FORMS)
def test_every_container_gives_the_same_video_whatever_its_name(tmp_path, container, codec):
    path = write_video(
        tmp_path / "export.bin", grey_frames(75), rate=25, container=container, codec=codec
    )

    info = Video(path).describe()

    assert kind_of(path, path.name) is FileKind.VIDEO
    assert (info.frames, info.width, info.height, info.damaged) == (75, 64, 48, False)
    assert info.duration_s == pytest.approx(3, abs=0.1)
    assert level(next(Video(path).frames_from(2))) == pytest.approx(50, abs=2)
    assert info.assumed_rate == (25 if container in ("h264", "hevc") else None)


@pytest.mark.parametrize(
    "part",
    [
        b"%b",
        b"%b\0\0\0",
        b"--frame\r\nContent-Type: image/jpeg\r\n\r\n%b\r\n",
        b"\r\n--myboundary\nContent-type: image/jpeg\nX-Timestamp: 12.5\n\n%b",
    ],
)
def test_motion_jpeg_is_a_video_at_an_assumed_rate_whatever_its_name(tmp_path, part):
    jpegs = [encoded(Image.fromarray(picture)) for picture in grey_frames(75)]
    (path := tmp_path / "camera.jpg").write_bytes(b"".join(part % jpeg for jpeg in jpegs))

    info = Video(path).describe()

    assert kind_of(path, path.name) is FileKind.VIDEO
    assert (info.frames, info.duration_s, info.assumed_rate, info.damaged) == (75, 3, 25, False)
    assert [level(next(Video(path).frames_from(at))) for at in (0, 2, 99)] == [0, 50, 74]
    assert level(next(Video(path, time_scale=5).frames_from(2))) == 10


@pytest.mark.parametrize("code", [3, 8, 10, 11, 12, 13, 14])
def test_a_rare_colour_matrix_gives_a_picture(tmp_path, code):
    path = write_video(tmp_path / "plain.h264", grey_frames(40))
    tags = f"matrix_coefficients={code}:colour_primaries={code}:transfer_characteristics={code}"
    with av.open(str(path)) as plain:
        stream = plain.streams.video[0]
        tagger = av.BitStreamFilterContext(f"h264_metadata={tags}", stream)
        content = b"".join(bytes(new) for old in plain.demux() for new in tagger.filter(old))
    path.write_bytes(content)

    frame = next(Video(path).frames_from(3))

    assert level(frame) == pytest.approx(30, abs=1)
    assert frame.picture.to_ndarray(format="rgb24").mean() == pytest.approx(90, abs=3)


def write_deep_video(path, pixel_format, values, *, background=0):
    """A frame for each value, which is that of its left half."""
    with av.open(str(path), "w") as output:
        stream = output.add_stream("ffv1", 10, {"g": "1"})
        stream.width, stream.height, stream.pix_fmt = 32, 16, pixel_format
        for value in values:
            frame = av.VideoFrame(32, 16, pixel_format)
            for plane in frame.planes:
                pixels = np.full((16, plane.line_size // 2), background, np.uint16)
                pixels[:, :16] = value
                plane.update(pixels)
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return Video(path)


@pytest.mark.parametrize(
    ("pixel_format", "low", "high"),
    [
        ("gray12le", 0, 4095),
        ("gray12le", 2000, 2400),
        ("gray16le", 0, 4095),
        ("gray16le", 0, 65535),
        ("gray16le", 7600, 8500),
        ("gbrp16le", 0, 1023),
    ],
)
def test_deep_video_has_one_scale_wherever_it_is_entered(tmp_path, pixel_format, low, high):
    values = [low, high, (low + high) // 2]
    video = write_deep_video(tmp_path / "v.mkv", pixel_format, values, background=low)

    found = [int(next(video.frames_from(at)).rgb()[8, 4, 0]) for at in (0, 0.1, 0.2)]

    assert found == pytest.approx([0, 255, 127], abs=2)


def test_a_flame_that_lights_late_sets_the_scale_of_deep_video(tmp_path):
    values = [7610] * 150 + [8500] * 20 + [7600] * 30
    video = write_deep_video(tmp_path / "v.mkv", "gray16le", values, background=7600)

    assert [int(next(video.frames_from(at)).rgb().max()) for at in (0, 16)] == [2, 255]


def test_dark_video_that_states_its_depth_stays_dark(tmp_path):
    video = write_deep_video(tmp_path / "v.mkv", "gray12le", [200])

    assert int(next(video.frames()).rgb().max()) == pytest.approx(12, abs=1)


@pytest.mark.parametrize("name", ["v.mp4", "v.ts", "v.h264"])
def test_frames_that_are_too_large_are_refused_by_name(tmp_path, monkeypatch, name):
    path = write_video(tmp_path / name, grey_frames(3))
    monkeypatch.setenv("FLAMEWEB_MAX_FRAME_BYTES", "4000")

    with pytest.raises(InputError, match=r"64 x 48 .* FLAMEWEB_MAX_FRAME_BYTES"):
        Video(path).describe()


def test_frames_just_within_the_limit_are_read(tmp_path, monkeypatch):
    path = write_video(tmp_path / "v.mp4", grey_frames(3, (600, 400)))
    monkeypatch.setenv("FLAMEWEB_MAX_FRAME_BYTES", "360000")

    assert Video(path).describe().frames == 3


def test_frames_are_timed_by_their_stamps_from_the_first(tmp_path):
    times_s = [100, 100.1, 100.2, 101.5, 104]
    path = write_video(tmp_path / "v.mkv", grey_frames(5), times_s=times_s)

    assert [frame.offset_s for frame in Video(path).frames()] == pytest.approx(
        [0, 0.1, 0.2, 1.5, 4]
    )


def test_one_wild_time_stamp_does_not_shift_what_follows():
    clock, stamps = Clock(0.04), [0, 0.04, 3600.08, 0.12, 0.16, 60, 60.04]

    offsets = [clock.offset_of(*pair) for pair in pairwise([*stamps, None])]

    assert offsets == pytest.approx([0, 0.04, 0.08, 0.12, 0.16, 60, 60.04])


def test_a_raw_stream_is_entered_at_a_key_frame(tmp_path):
    path = write_video(tmp_path / "v.h264", grey_frames(80), g="12")

    assert [level(next(Video(path).frames_from(at))) for at in (0, 3.3, 7.5, 99)] == [0, 33, 75, 79]


def test_a_file_given_by_itself_keeps_the_date_of_its_folder(tmp_path):
    (folder := tmp_path / "2018-05-19/001/dav/10").mkdir(parents=True)
    path = write_video(
        folder / "10.36.45-10.45.00[R][0@0][0].dav", grey_frames(3), container="mpegts"
    )

    assert FileScan(UTC).read(walk([path])).videos[0].start == datetime(
        2018, 5, 19, 10, 36, 45, tzinfo=UTC
    )


def test_joined_streams_may_restart_their_clock_and_change_their_size(tmp_path):
    parts = [
        write_video(tmp_path / f"{n}.ts", grey_frames(20, size)).read_bytes()
        for n, size in enumerate([(64, 48), (128, 96)])
    ]
    (path := tmp_path / "joined.ts").write_bytes(b"".join(parts))

    frames = [
        (frame.offset_s, frame.size, frame.rgb((32, 32)).shape) for frame in Video(path).frames()
    ]

    assert [offset_s for offset_s, _, _ in frames] == pytest.approx(np.arange(40) / 10)
    assert {size for _, size, _ in frames} == {(64, 48), (128, 96)}
    assert {shape for _, _, shape in frames} == {(32, 32, 3)}


def test_a_phones_rotation_is_applied(tmp_path):
    picture = np.zeros((48, 64, 3), np.uint8)
    picture[:, :16] = 255
    with av.open(str(path := tmp_path / "phone.mp4"), "w") as output:
        stream = output.add_stream("libx264", 10)
        stream.width, stream.height = 64, 48
        stream.set_display_rotation(-90)  # a quarter turn clockwise
        output.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        output.mux(stream.encode())

    upright = next(Video(path).frames()).rgb()

    assert upright.shape == (64, 48, 3)
    assert upright[:12].mean() > 240 > 15 > upright[20:].mean()


def test_interlaced_video_gives_one_picture_for_each_pair_of_fields(tmp_path):
    path = write_video(tmp_path / "i.ts", grey_frames(50), rate=25, flags="+ildct+ilme")

    assert next(Video(path).frames()).picture.interlaced_frame
    assert (Video(path).describe().frames, Video(path).describe().duration_s) == (50, 2)


@pytest.mark.parametrize(("name", "muxer"), [("v.mp4", {"movflags": "faststart"}), ("v.mkv", {})])
def test_a_cut_off_file_keeps_its_good_part_and_says_so(tmp_path, name, muxer):
    noise = np.random.default_rng(0).integers(256, size=(100, 48, 64, 3), dtype=np.uint8)
    path = write_video(tmp_path / name, list(noise), muxer=muxer)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])

    info = Video(path).describe()

    assert 30 < info.frames < 60
    assert info.damaged


@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile secret.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:1,\nsecret.ts\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_cannot_make_the_decoder_open_another_file(tmp_path, playlist):
    write_video(tmp_path / "secret.ts", grey_frames(10))
    (path := tmp_path / "upload.m3u8").write_text(playlist)
    with av.open(str(path)) as unguarded:
        assert next(unguarded.decode(video=0))

    with pytest.raises(InputError, match="not a video"):
        Video(path).describe()


def test_any_span_becomes_h264_for_the_browser(tmp_path):
    path = write_video(tmp_path / "v.avi", grey_frames(80), codec="mpeg4")

    with av.open(io.BytesIO(clip(Video(path), start_s=3, length_s=2))) as played:
        codec = played.streams.video[0].codec_context.name
        levels = [frame.to_ndarray(format="rgb24").mean() / 3 for frame in played.decode(video=0)]

    assert codec == "h264"
    assert levels == pytest.approx(range(30, 50), abs=1.5)


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("NVR_ch1_main_20230131000000_20230131010000.dav", "2023-01-31 00:00:00"),
        ("ch01_20190306074318.mp4", "2019-03-06 07:43:18"),
        ("192.168.1.64_01_20200417143253423.mp4", "2020-04-17 14:32:53.423"),
        ("2018-05-19/001/dav/10/10.36.45-10.45.00[R][0@0][0].dav", "2018-05-19 10:36:45"),
        ("VID_20240229_235959.mp4", "2024-02-29 23:59:59"),
        ("burner 2025-03-17 14-05-09.mkv", "2025-03-17 14:05:09"),
        ("00000001541000000.mp4", None),
        ("ch01_20191306074318.mp4", None),
    ],
)
def test_the_start_is_read_from_a_recorders_file_name(name, start):
    zone = ZoneInfo("Asia/Shanghai")

    assert start_in_name(name, zone) == (
        start and datetime.fromisoformat(start).replace(tzinfo=zone)
    )


def test_the_start_may_come_from_the_metadata(tmp_path):
    with av.open(str(path := tmp_path / "v.mp4"), "w") as output:
        output.metadata["creation_time"] = "2025-03-17T06:00:00Z"
        stream = output.add_stream("libx264", 10)
        output.mux(stream.encode(av.VideoFrame(64, 48, "yuv420p")) + stream.encode())

    assert Video(path).describe().created == datetime(2025, 3, 17, 6, tzinfo=UTC)


def test_measuring_a_video_says_how_far_it_has_come(tmp_path):
    shares = []

    Video(write_video(tmp_path / "v.mp4", grey_frames(400))).describe(shares.append)

    assert shares == pytest.approx([0.25, 0.5, 0.75, 1], abs=0.01)
