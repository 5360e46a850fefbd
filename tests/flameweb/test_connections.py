"""The real web server, under idle, large, broken and standard clients."""

import io
import os
import resource
import socket
import zipfile
from contextlib import ExitStack
from urllib.parse import urlsplit

import httpx2
import pytest
from tusclient.client import TusClient

from tests.installation import Installation, eventually

pytestmark = pytest.mark.slow


CONTENT = os.urandom(3 * 2**20)
TUS = {"Tus-Resumable": "1.0.0", "Content-Type": "application/offset+octet-stream"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("web") / "data").serving("--web-only") as server:
        server.api("datasets/", {"kind": "images"})
        yield server


@pytest.fixture
def api(server):
    headers = {"Authorization": f"Bearer {server.token}"}
    with httpx2.Client(base_url=server.address, headers=headers, timeout=30) as client:
        yield client


@pytest.fixture
def upload(api):
    headers = TUS | {"Upload-Length": str(len(CONTENT)), "Upload-Metadata": "filename YQ=="}
    return api.post("/api/v1/datasets/1/uploads/", headers=headers).headers["Location"]


def connect(server, request="", **headers):
    address = urlsplit(server.address)
    connection = socket.create_connection((address.hostname, address.port), timeout=30)
    if request:
        lines = [f"{name.replace('_', '-')}: {value}\r\n" for name, value in headers.items()]
        connection.sendall(
            f"{request} HTTP/1.1\r\nHost: localhost\r\n{''.join(lines)}\r\n".encode()
        )
    return connection


def begin_piece(server, upload, length):
    headers = TUS | {"Authorization": f"Bearer {server.token}", "Upload-Offset": 0}
    return connect(server, f"PATCH {upload}", Content_Length=length, **headers)


def received(server, upload):
    name = upload.rstrip("/").rpartition("/")[2]
    return (server.installation.folder / "incoming" / f"{name}.upload").read_bytes()


def test_it_answers_beside_a_thousand_connections_that_send_nothing_or_too_little(server, api):
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, 2000), most))
    with ExitStack() as stack:
        idle = [stack.enter_context(connect(server)) for _ in range(1000)]
        for connection in idle[:50]:
            connection.sendall(b"GET /healthz HT")
        for _ in range(50):
            stack.enter_context(connect(server, "POST /account/sign-in/", Content_Length=9))

        assert api.get("/api/v1/jobs/", timeout=5).status_code == 200
        idle[0].sendall(b"TP/1.1\r\nHost: localhost\r\n\r\n")
        assert idle[0].recv(99).startswith(b"HTTP/1.1 200")


@pytest.mark.parametrize("route", ["datasets/1/files", "coal-rates"])
def test_a_large_post_with_no_token_is_refused_before_its_body_is_sent(server, route):
    with connect(server, f"POST /api/v1/{route}/", Content_Length=200 * 10**6) as connection:
        assert connection.recv(99).startswith(b"HTTP/1.1 401")


def test_a_client_that_sends_all_before_it_reads_still_gets_the_error(server):
    headers = {"Content_Length": 10 * len(CONTENT), "Connection": "close"}
    with connect(server, "POST /api/v1/coal-rates/", **headers) as connection:
        connection.sendall(10 * CONTENT)

        assert connection.recv(99).startswith(b"HTTP/1.1 401")


@pytest.mark.parametrize("length", [5000, len(CONTENT)])
def test_a_piece_that_is_cut_off_keeps_what_arrived_and_the_upload_goes_on(
    server, api, upload, length
):
    with begin_piece(server, upload, length) as connection:
        connection.sendall(CONTENT[: length // 2])
    offset = length // 2
    eventually(lambda: api.head(upload, headers=TUS).headers["Upload-Offset"] == str(offset), 10)

    rest = api.patch(upload, content=CONTENT[offset:], headers=TUS | {"Upload-Offset": str(offset)})

    assert (rest.status_code, received(server, upload)) == (204, CONTENT)


def test_a_stalled_piece_holds_up_no_other_upload(server, api, upload):
    headers = TUS | {"Upload-Length": "3", "Upload-Metadata": "filename YQ=="}
    with begin_piece(server, upload, len(CONTENT)) as connection:
        connection.sendall(CONTENT[: 2**20])
        eventually(lambda: received(server, upload))

        other = api.post("/api/v1/datasets/1/uploads/", content=b"abc", headers=headers)
        same = api.patch(upload, content=b"", headers=TUS | {"Upload-Offset": "0"})

    assert (other.headers["Upload-Offset"], same.status_code) == ("3", 423)


def test_bodies_of_unstated_length_are_read_and_kept_within_their_limits(server, api, upload):
    headers = TUS | {"Upload-Offset": "0"}
    json = {"Content-Type": "application/json"}

    too_long = api.patch(upload, content=iter([CONTENT, b"!"]), headers=headers)
    whole = api.patch(upload, content=iter([CONTENT]), headers=headers)
    made = api.post("/api/v1/datasets/", content=iter([b'{"kind":', b'"images"}']), headers=json)
    padded = iter([b'{"kind": "images"}', b" " * len(CONTENT)])
    large = api.post("/api/v1/datasets/", content=padded, headers=json)

    assert [each.status_code for each in (too_long, whole, made, large)] == [400, 204, 201, 413]
    assert received(server, upload) == CONTENT


def test_a_form_that_is_cut_off_is_not_acted_on(server, api):
    before = api.get("/api/v1/datasets/").json()["count"]
    headers = {
        "Authorization": f"Bearer {server.token}",
        "Content-Type": "application/x-www-form-urlencoded",
    }
    with connect(server, "POST /api/v1/datasets/", Content_Length=99, **headers) as connection:
        connection.sendall(b"kind=images&name=Half")

    assert [api.get("/api/v1/datasets/").json()["count"] for _ in range(20)] == [before] * 20


def test_clients_that_are_slow_to_take_their_answers_hold_no_thread(server, api):
    with ExitStack() as stack:
        for _ in range(30):
            slow = stack.enter_context(connect(server, "GET /static/plotly/plotly.min.js"))
            slow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            assert slow.recv(12) == b"HTTP/1.1 200"

        assert api.get("/healthz", timeout=5).status_code == 200


def test_a_download_too_large_to_spool_arrives_whole(server, api):
    large = os.urandom(20 * 2**20)
    server.installation.folder.with_name("large").write_bytes(large)
    server.installation.python(
        "from pathlib import Path; from apps.datasets import models\n"
        "from apps.datasets.storage.files import store_path\n"
        "models.Picture.objects.create(dataset_id=1, fingerprint=0, label='fire', path='a.jpg',"
        " stored=store_path(Path('large')))"
    )

    with zipfile.ZipFile(io.BytesIO(api.get("/api/v1/datasets/1/images/").content)) as archive:
        assert archive.read(*archive.namelist()) == large


def test_the_standard_python_client_uploads_and_resumes(server):
    client = TusClient(
        f"{server.address}/api/v1/datasets/1/uploads/", {"Authorization": f"Bearer {server.token}"}
    )
    options = {"chunk_size": 2**20, "metadata": {"filename": "é.mp4"}}
    first = client.uploader(file_stream=io.BytesIO(CONTENT), **options)
    first.upload(stop_at=2**20)

    second = client.uploader(file_stream=io.BytesIO(CONTENT), url=first.url, **options)
    assert second.offset == 2**20
    second.upload()

    assert received(server, first.url) == CONTENT


def test_ctrl_c_does_not_wait_for_an_upload(tmp_path):
    with ExitStack() as stack:
        with Installation(tmp_path / "data").serving("--web-only") as server:
            server.api("datasets/", {"kind": "images"})
            headers = TUS | {"Authorization": f"Bearer {server.token}", "Upload-Length": 10**7}
            headers |= {"Upload-Metadata": "filename YQ==", "Content-Length": 10**7}
            stack.enter_context(connect(server, "POST /api/v1/datasets/1/uploads/", **headers))
            eventually(lambda: list(tmp_path.glob("data/incoming/*.upload")))

        assert server.process.returncode == 0
        assert not list(tmp_path.glob("data/incoming/*.upload"))
