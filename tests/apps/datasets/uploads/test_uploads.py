import base64
import errno
import hashlib
import io
import os
import shutil

import pytest

from apps.accounts.models import Role
from apps.datasets.models import Dataset, StoredFile, Upload
from apps.datasets.storage.files import store
from apps.jobs.models import Status
from tests.samples import encoded, scene

CONTENT = encoded(scene(0, fire=True))
PIECE = "application/offset+octet-stream"
TUS = {"Tus-Resumable": "1.0.0"}


@pytest.fixture
def dataset(api):
    return f"/api/v1/datasets/{api.post('/api/v1/datasets/', {'kind': 'images'}).json()['id']}/"


@pytest.fixture
def begin(api, dataset):
    def create(name="fire/é.jpg", size=None):
        metadata = f"kind eA==,filename {base64.b64encode(name.encode()).decode()}"
        headers = TUS | {"Upload-Length": size or len(CONTENT), "Upload-Metadata": metadata}
        return api.generic(
            "POST", f"{dataset}uploads/", headers={k: str(v) for k, v in headers.items()}
        )

    return create


def send(client, url, start, end=None):
    return client.patch(url, CONTENT[start:end], PIECE, headers=TUS | {"Upload-Offset": str(start)})


def test_an_upload_goes_on_from_where_it_stopped_and_is_kept_unchanged(api, dataset, begin, work):
    url = begin()["Location"]
    send(api, url, 0, 1000)

    assert api.head(url, headers=TUS)["Upload-Offset"] == "1000"
    assert send(api, url, 500).status_code == 409
    assert api.post(f"{dataset}import/").status_code == 400
    assert send(api, url, 1000).status_code == 204
    api.post(f"{dataset}import/")
    work()

    upload = Upload.objects.get()
    assert (upload.stored.path.read_bytes(), upload.stored_id) == (
        CONTENT,
        hashlib.sha256(CONTENT).hexdigest(),
    )
    assert not upload.incoming.exists()
    assert Dataset.objects.get().pictures.values_list("path", "label").get() == (
        "fire/é.jpg",
        "fire",
    )


def test_only_its_owner_can_see_continue_or_end_an_upload(begin, signed_in):
    url, other = begin()["Location"], signed_in(Role.ADMINISTRATOR)

    answers = [other.head(url, headers=TUS), send(other, url, 0), other.delete(url, headers=TUS)]

    assert [answer.status_code for answer in answers] == [404] * 3


def test_the_protocols_other_rules_hold(api, dataset, begin):
    url = begin(size=10)["Location"]

    assert "creation" in api.options(f"{dataset}uploads/")["Tus-Extension"]
    assert api.head(url).status_code == 412
    assert (
        api.patch(url, b"x", "text/plain", headers=TUS | {"Upload-Offset": "0"}).status_code == 415
    )
    assert send(api, url, 0, 11).status_code == 400
    assert api.delete(url, headers=TUS).status_code == 204
    assert api.head(url, headers=TUS).status_code == 404


def test_an_upload_past_the_limit_is_refused_before_any_of_it_is_sent(begin):
    response = begin(size=10**12)

    assert response.status_code == 413
    assert "FLAMEWEB_MAX_UPLOAD_BYTES" in response.json()["detail"]


def test_a_full_disk_stops_an_upload_which_can_go_on_later(api, begin, monkeypatch):
    def fills_up(source, target, _):
        target.write(source.read(100))
        raise OSError(errno.ENOSPC, "No space left on device")

    url = begin()["Location"]
    with monkeypatch.context() as full:
        full.setattr(shutil, "copyfileobj", fills_up)
        assert send(api, url, 0).status_code == 507

    send(api, url, int(api.head(url, headers=TUS)["Upload-Offset"]))

    assert Upload.objects.get(complete=True).incoming.read_bytes() == CONTENT


def test_the_same_content_is_stored_once(api, dataset, tmp_path):
    (path := tmp_path / "a.jpg").write_bytes(CONTENT)
    for name in ("fire/a.jpg", "fire/copy.jpg"):
        with path.open("rb") as file:
            assert api.post(f"{dataset}files/", {"file": file, "path": name}).status_code == 201

    assert (Upload.objects.count(), StoredFile.objects.count()) == (2, 1)


def test_the_servers_folder_is_the_only_place_to_import_from(
    dataset, signed_in, settings, tmp_path, work
):
    settings.IMPORT_DIR = inbox = tmp_path / "inbox"
    for folder in (inbox / "fire", inbox / "linked", tmp_path / "private"):
        folder.mkdir(parents=True)
        (folder / "a.jpg").write_bytes(CONTENT)
    (inbox / "door").symlink_to(tmp_path / "private")
    (inbox / "linked" / "b.jpg").symlink_to(tmp_path / "private" / "a.jpg")
    administrator, url = (
        signed_in(Role.ADMINISTRATOR),
        f"/data/{Dataset.objects.get().pk}/import-from-server/",
    )

    for outside in ("../private", str(tmp_path / "private"), "door"):
        assert (
            "in the import folder" in administrator.post(url, {"folder": outside}, follow=True).text
        )
    administrator.post(url, {"folder": "linked"})
    assert "link to somewhere outside" in work(expect=Status.FAILED).error
    administrator.post(url, {"folder": "fire"})
    work()

    assert list(Upload.objects.values_list("name", flat=True)) == ["fire/a.jpg"]


def test_a_client_that_cannot_send_patch_names_its_method_in_a_header(api, begin):
    url = begin()["Location"]

    def post(method, **headers):
        headers |= TUS | {"X-HTTP-Method-Override": method, "Upload-Offset": "0"}
        return api.post(url, CONTENT[:9], PIECE, headers=headers)

    assert post("PATCH").status_code == 204
    head = post("HEAD")
    assert (head["Upload-Offset"], head["Upload-Metadata"]) == (
        "9",
        "kind eA==,filename ZmlyZS/DqS5qcGc=",
    )
    assert post("DELETE").status_code == 204
    assert not Upload.objects.exists()


def test_a_creation_that_is_too_long_leaves_nothing_behind(api, dataset, settings):
    before = set(settings.INCOMING_DIR.glob("*-*"))
    headers = TUS | {"Upload-Length": "3", "Upload-Metadata": "filename YQ=="}

    assert api.post(f"{dataset}uploads/", b"four", PIECE, headers=headers).status_code == 400

    assert not Upload.objects.exists()
    assert set(settings.INCOMING_DIR.glob("*-*")) == before


def test_a_file_and_its_folder_are_synced_before_the_database_lists_it(monkeypatch):
    synced, fsync = {}, os.fsync

    def watched(descriptor):
        synced[os.fstat(descriptor).st_ino] = StoredFile.objects.count()
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", watched)
    path = store(io.BytesIO(b"a bundle, a clip or an import")).path

    assert [synced[each.stat().st_ino] for each in (path, *path.parents[:2])] == [0, 0, 0]
