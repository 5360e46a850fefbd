import av
import numpy as np
import pytest
from PIL import Image

from ml.readers.file_kinds import FileKind, kind_of, why_unreadable
from ml.readers.images import read_image
from tests.samples import encoded, grey_frames, scene, write_video, write_zip

PICTURE = scene(0, fire=True)
JPEG = encoded(PICTURE)


def refusal(path):
    assert kind_of(path, path.name) is FileKind.OTHER
    return why_unreadable(path, path.name)


def with_thumbnail(jpeg):
    return jpeg[:2] + b"\xff\xe5" + (len(JPEG) + 2).to_bytes(2) + JPEG + jpeg[2:]


@pytest.mark.parametrize(
    "content",
    [
        encoded(PICTURE, "AVIF"),
        encoded(PICTURE, "MPO", save_all=True, append_images=[PICTURE] * 3),
        with_thumbnail(with_thumbnail(JPEG)),
        JPEG + JPEG,
        JPEG + encoded(Image.new("L", (16, 12))) * 3,
        JPEG + b"\0\0\0\x18ftypmp42" + np.random.default_rng(0).bytes(500_000),
    ],
    ids=["AVIF", "MPO", "thumbnails", "depth map", "previews", "motion photo"],
)
def test_a_photo_is_one_image_whatever_else_it_holds(tmp_path, content):
    (path := tmp_path / "photo").write_bytes(content)

    assert kind_of(path, path.name) is FileKind.IMAGE
    assert np.abs(np.asarray(read_image(path), float) - np.asarray(PICTURE)).mean() < 6


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("set.zip", b"Rar!\x1a\x07\x01\x00" + JPEG * 5, "a RAR archive"),
        ("set.tar.zst", b"\x28\xb5\x2f\xfd\0", "a Zstandard archive"),
        ("report.txt", b"%PDF-1.4\n" + JPEG * 5, "a PDF document"),
        ("report.doc", b"\xd0\xcf\x11\xe0" + bytes(600) + JPEG * 5, "Word"),
        ("a.mp4", b"", "empty"),
        ("list.m3u8", b"#EXTM3U\n", "a playlist"),
        ("README.md", b"# Fire images\n", "This is text"),
        ("a.jpg", JPEG[:30], "image is damaged or cut off"),
        ("a.bin", bytes(range(256)), "of a known kind"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause(tmp_path, name, content, cause):
    (path := tmp_path / name).write_bytes(content)

    assert cause in refusal(path)


def test_a_word_document_is_not_unpacked_as_a_zip(tmp_path):
    path = write_zip(tmp_path / "a.docx", {"word/document.xml": "", "word/media/1.jpg": JPEG})

    assert "a Word document" in refusal(path)


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "aac"), ("a.wav", "pcm_s16le")])
def test_a_sound_file_is_said_to_have_no_video(tmp_path, name, codec):
    sound = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.int16), "s16", "mono")
    sound.sample_rate = 8000
    with av.open(str(path := tmp_path / name), "w") as output:
        stream = output.add_stream(codec, 8000)
        output.mux(stream.encode(sound) + stream.encode())

    assert "sound but no video" in refusal(path)


def test_an_mp4_that_lost_its_index_is_said_to_be_cut_off(tmp_path):
    whole = write_video(tmp_path / "v.mp4", grey_frames(50)).read_bytes()
    (path := tmp_path / "export").write_bytes(whole[: whole.index(b"moov") - 50])

    assert "cut off" in refusal(path)
