import bz2
import gzip
import io
import lzma
import tarfile
import tracemalloc
from functools import partial

import numpy as np
import py7zr
import pytest

from ml.errors import InputError
from ml.readers.archives import archive_folder, unpack
from ml.readers.file_kinds import FileKind, kind_of
from ml.readers.sources import walk
from tests.samples import write_zip

NOISE = np.random.default_rng(0).bytes(20_000)


def write_tar(path, members, compression="", **options):
    with tarfile.open(path, f"w:{compression}", **options) as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return path


def write_7z(path, members, **options):
    with py7zr.SevenZipFile(path, "w", **options) as archive:
        for name, content in members.items():
            archive.writestr(content, "placeholder")
            archive.header.files_info.files[-1]["filename"] = name
    return path


def write_unmarked_zip(path, names, encoding):
    raw = {
        f"{n:#<{len(name.encode(encoding))}}": name.encode(encoding) for n, name in enumerate(names)
    }
    content = write_zip(path, dict.fromkeys(raw, b"x")).read_bytes()
    for placeholder, name in raw.items():
        content = content.replace(placeholder.encode(), name)
    path.write_bytes(content)
    return path


def write_unmarked_tar(path, names, encoding):
    return write_tar(path, dict.fromkeys(names, b"x"), format=tarfile.GNU_FORMAT, encoding=encoding)


def contents(path, **options):
    return [(member.name, member.path.read_bytes()) for member, _ in unpack(path, **options)]


def names_in(path, **options):
    return [name for name, _ in contents(path, **options)]


every_format = pytest.mark.parametrize(
    "write",
    [write_zip, write_7z, *(partial(write_tar, compression=c) for c in ("", "gz", "bz2", "xz"))],
)


@every_format
def test_members_come_in_natural_order_without_system_files(tmp_path, write):
    members = {"./a/10.txt": b"ten", "a/._2.txt": b"x", "a/2.txt": b"two", "a/空.txt": b""}
    path = write(tmp_path / "upload", members)

    assert kind_of(path, path.name) is FileKind.ARCHIVE
    assert contents(path) == [("a/2.txt", b"two"), ("a/10.txt", b"ten"), ("a/空.txt", b"")]
    assert [done for _, done in unpack(path)][-1] == 1


@every_format
def test_no_member_is_written_where_its_name_says(tmp_path, monkeypatch, write):
    (folder := tmp_path / "inbox").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    path = write(folder / "upload", {"../escaped": b"1", f"{tmp_path}/absolute": b"2"})

    assert [content for _, content in contents(path)] == [b"1", b"2"]
    assert [each for each in tmp_path.rglob("*") if each.is_file()] == [path]


@every_format
@pytest.mark.parametrize("limit", ["FILES", "UNPACKED_BYTES"])
def test_an_archive_past_a_limit_is_refused_by_name(tmp_path, monkeypatch, write, limit):
    monkeypatch.setenv(f"FLAMEWEB_MAX_{limit}", "1")

    with pytest.raises(InputError, match=f"FLAMEWEB_MAX_{limit}"):
        next(unpack(write(tmp_path / "upload", {"a": b"1", "b": b"2"})))


@every_format
def test_a_cut_off_archive_is_reported_as_damaged(tmp_path, write):
    path = write(tmp_path / "upload", {"a": NOISE})
    path.write_bytes(path.read_bytes()[:9000])

    with pytest.raises(InputError, match="damaged or cut off"):
        contents(path)


def test_a_tar_that_is_cut_between_two_members_is_reported_as_damaged(tmp_path):
    path = write_tar(tmp_path / "a.tar", {"a": b"1", "b": b"2"})
    path.write_bytes(path.read_bytes()[:1024])

    with pytest.raises(InputError, match="tar archive is damaged or cut off"):
        contents(path)


def test_links_and_devices_in_a_tar_are_ignored(tmp_path):
    with tarfile.open(path := write_tar(tmp_path / "a.tar", {"file": b"1"}), "a") as archive:
        for kind in (tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.CHRTYPE, tarfile.FIFOTYPE):
            member = tarfile.TarInfo(kind.decode())
            member.type, member.linkname = kind, "file"
            archive.addfile(member)

    assert names_in(path) == ["file"]


def test_links_and_folders_in_a_7z_are_ignored(tmp_path):
    (folder := tmp_path / "set").mkdir()
    (folder / "real").write_bytes(b"1")
    (folder / "link").symlink_to("real")
    with py7zr.SevenZipFile(path := tmp_path / "a.7z", "w") as archive:
        archive.writeall(folder, "set")

    assert contents(path) == [("set/real", b"1")]


def test_a_7z_of_several_blocks_is_read_whole(tmp_path):
    with py7zr.SevenZipFile(path := write_7z(tmp_path / "a.7z", {"a": b"1"}), "a") as archive:
        archive.writestr(b"2", "b")

    assert contents(path) == [("a", b"1"), ("b", b"2")]


def test_a_solid_7z_is_not_held_in_memory(tmp_path):
    rng, filters = np.random.default_rng(0), [{"id": py7zr.FILTER_LZMA2, "dict_size": 2**16}]
    with py7zr.SevenZipFile(path := tmp_path / "a.7z", "w", filters=filters) as archive:
        archive.set_encoded_header_mode(False)  # its dictionary alone would take 16 MB
        for number in range(80):
            archive.writestr(rng.bytes(50_000), str(number))
    next(unpack(path))

    tracemalloc.start()
    next(unpack(path))
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert peak_bytes < 2_000_000


@pytest.mark.parametrize("hidden_names", [False, True])
def test_a_7z_with_a_password_says_so(tmp_path, hidden_names):
    path = write_7z(tmp_path / "a.7z", {"a": b"1"}, password="x", header_encryption=hidden_names)

    with pytest.raises(InputError, match="protected by a password"):
        contents(path)


@pytest.mark.parametrize(("suffix", "codec"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_a_compressed_file_is_named_after_its_upload(tmp_path, suffix, codec):
    (path := tmp_path / "stored").write_bytes(codec.compress(b"time,coal"))

    assert contents(path, name=f"logs/log.csv.{suffix}") == [("log.csv", b"time,coal")]


@pytest.mark.parametrize("name", ["a.zip", "a.tar.gz", "a.TAR.XZ", "a.tgz", "a.7z", "a.tif"])
def test_an_archive_counts_as_a_folder_of_its_name(name):
    assert archive_folder(f"v1.2/{name}") == "v1.2/a"


def test_the_folder_that_an_archive_lies_in_does_not_label_it(tmp_path):
    (tmp_path / "fire").mkdir()

    assert walk([write_tar(tmp_path / "fire/set.tar.gz", {}, "gz")])[0].name == "set.tar.gz"


@pytest.mark.parametrize("write", [write_unmarked_zip, write_unmarked_tar])
@pytest.mark.parametrize(
    ("folder", "encoding"),
    [
        ("炉膛", "gbk"),
        ("训练集/有火", "gbk"),
        ("バーナー", "shift_jis"),
        ("画像/表示", "shift_jis"),
        ("Brände/Küche", "cp850"),
        ("chaudière", "cp437"),
        ("Пожар", "cp866"),
        *((folder, "utf-8") for folder in ("煤", "é", "дым", "Ku\u0308che", "🔥")),
    ],
)
def test_names_in_an_unstated_encoding_survive(tmp_path, write, folder, encoding):
    names = [f"{folder}/IMG_{number:04}.jpg" for number in range(24)]

    assert names_in(write(tmp_path / "upload", names, encoding)) == names


def test_a_chosen_encoding_overrides_the_guess(tmp_path):
    path = write_unmarked_zip(tmp_path / "a.zip", ["화재/1.jpg"], "cp949")

    assert names_in(path) != names_in(path, encoding="cp949") == ["화재/1.jpg"]
    with pytest.raises(InputError, match="not a known encoding"):
        names_in(path, encoding="korean-ish")
