import threading
import time
from contextlib import closing, suppress
from itertools import count, islice, pairwise, repeat

import pytest
from PIL import Image

from ml.errors import InputError
from ml.readers import pacing
from ml.readers.cameras.errors import LoginRefusedError, UntrustedCertificateError
from ml.readers.cameras.feed import CameraFeed
from ml.readers.cameras.tls import PinningContext, Trust
from tests.certificates import certificate
from tests.installation import eventually
from tests.mock_cameras import MockCamera, fingerprint, number_of, numbered
from tests.peers import free_port, http_server, rtsp_camera
from tests.samples import encoded

pytestmark = pytest.mark.slow


both_protocols = pytest.mark.parametrize("protocol", ["rtsp", "http"])


def feed_of(address, trust=None):
    return CameraFeed(address, trust or Trust(), snapshots_a_second=10)


def frames_of(feed):
    deadline = threading.Timer(40, (stop := threading.Event()).set)
    deadline.daemon = True
    deadline.start()
    return closing(feed.frames(stop))


def numbers(feed, most=2):
    with frames_of(feed) as frames:
        return list(map(number_of, islice(frames, most)))


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    return certificate(tmp_path_factory.mktemp("tls"), "camera", "IP:127.0.0.1")


@pytest.fixture(scope="module")
def other(tmp_path_factory):
    return certificate(tmp_path_factory.mktemp("tls"), "other", "DNS:other.example")


@both_protocols
@pytest.mark.parametrize(
    ("offers", "qop", "used"),
    [
        (["SHA-256"], True, "SHA-256"),
        (["MD5", "SHA-256"], True, "SHA-256"),
        (["SHA-256", "SHA-512-256"], True, "SHA-512-256"),
        (["Basic", "MD5"], False, "MD5"),
        (["Basic"], True, "Basic"),
    ],
)
def test_each_kind_of_sign_in_works_with_no_failed_login(protocol, offers, qop, used):
    camera = MockCamera(offers=offers)
    camera.qop = qop
    with camera.serving(protocol) as address:
        assert numbers(feed_of(address)) == [0, 1]

    assert set(camera.logins) == {(used, True)}


@both_protocols
def test_a_wrong_password_costs_one_login_and_another_hash_can_be_chosen(protocol):
    camera = MockCamera(offers=["SHA-256", "MD5"], accepts=["MD5"])
    with camera.serving(protocol) as address:
        with pytest.raises(LoginRefusedError, match="refused the user name and password"):
            numbers(feed := feed_of(address))
        assert camera.logins == [("SHA-256", False)]

        feed.login.choice = 1
        assert numbers(feed) == [0, 1]


@both_protocols
def test_a_camera_that_wants_a_login_says_so(protocol):
    with (
        MockCamera(offers=["MD5"]).serving(protocol, login="") as address,
        pytest.raises(LoginRefusedError, match="asks for a user name"),
    ):
        numbers(feed_of(address))


@both_protocols
def test_no_password_goes_to_a_certificate_until_it_is_trusted(protocol, own, other):
    camera = MockCamera(offers=["Basic"], tls=own)
    with camera.serving(protocol) as address:
        with pytest.raises(UntrustedCertificateError, match=r"self.signed") as refusal:
            numbers(feed_of(address))
        with pytest.raises(UntrustedCertificateError, match="not the one that was trusted"):
            numbers(feed_of(address, Trust(fingerprint(other[0]))))
        assert (camera.logins, refusal.value.fingerprint) == ([], fingerprint(own[0]))

        assert numbers(feed_of(address, Trust(fingerprint(own[0])))) == [0, 1]


@both_protocols
def test_a_certificate_that_changes_after_it_was_looked_at_gets_no_password(protocol, own, other):
    class SwapsCertificate(Trust):
        def context_for(self, *given):
            context, camera.tls = super().context_for(*given), other
            assert isinstance(context, PinningContext)
            return context

    camera = MockCamera(offers=["Basic"], tls=own)
    with camera.serving(protocol) as address, pytest.raises(UntrustedCertificateError):
        numbers(feed_of(address, SwapsCertificate(fingerprint(own[0]))))

    assert camera.logins == []


def test_an_authoritys_certificate_needs_no_pin_but_must_name_the_host(own, other, monkeypatch):
    with (camera := MockCamera(tls=own)).serving("http") as address:
        monkeypatch.setenv("SSL_CERT_FILE", str(own[0]))
        assert numbers(feed_of(address)) == [0, 1]

        camera.tls = other
        monkeypatch.setenv("SSL_CERT_FILE", str(other[0]))
        with pytest.raises(UntrustedCertificateError, match="mismatch"):
            numbers(feed_of(address))


def test_mediamtx_is_read_over_tls_with_digest(own, tmp_path):
    port, secure = free_port(), free_port()
    settings = {"rtspEncryption": "optional", "rtspsAddress": f"127.0.0.1:{secure}"}
    settings |= {"rtspServerCert": str(own[0]), "rtspServerKey": str(own[1])}
    feed = feed_of(f"rtsps://admin:kiln77@127.0.0.1:{secure}/flame", Trust(fingerprint(own[0])))

    def is_seen():
        with suppress(InputError):
            return numbers(feed)

    pictures = repeat(numbered(5))
    with rtsp_camera(
        tmp_path, port, pictures, password="kiln77", rtspAuthMethods=["digest"], **settings
    ):
        assert eventually(is_seen, 20) == [5, 5]


def test_a_redirect_to_https_is_checked_and_one_from_it_is_refused(own):
    plain, secure = MockCamera(), MockCamera(offers=["SHA-256"], tls=own)
    trust = Trust(fingerprint(own[0]))
    with plain.serving("http") as address, secure.serving("http", login="") as plain.redirect:
        with pytest.raises(UntrustedCertificateError):
            numbers(feed_of(address))
        assert numbers(feed_of(address, trust)) == [0, 1]

        secure.redirect = address
        with pytest.raises(InputError, match="not encrypted"):
            numbers(feed_of(address, trust))


def test_single_jpegs_are_asked_for_again_and_again_and_repeats_are_left_out():
    camera = MockCamera(offers=["SHA-256"], snapshots=3)
    with camera.serving("http") as address, frames_of(feed_of(address)) as frames:
        seen = [(frame.second, number_of(frame)) for frame in islice(frames, 7)]

    assert len(set(seen)) == 7
    assert len(camera.logins) > 10
    assert {later[1] - earlier[1] for earlier, later in pairwise(seen)} <= {0, 1, -255}


@pytest.mark.parametrize(
    ("status", "body", "said"),
    [
        (200, b"<html>Welcome</html>", "neither a JPEG nor an MJPEG stream"),
        (200, b"\xff\xd8 cut off", "cannot be read as a JPEG"),
        (404, b"", "answered with HTTP 404"),
        (403, b"", "without asking for a password"),
    ],
)
def test_an_address_with_no_picture_says_what_it_gave(status, body, said):
    def answer(request):
        request.send_response(status)
        request.end_headers()
        request.wfile.write(body)

    with http_server(answer) as address, pytest.raises(InputError, match=said):
        numbers(feed_of(address))


@pytest.mark.parametrize(
    "header", [b"Cache-Control : no-cache", b"Max Age: 0", b"Content-Length: -1", b"Nonsense"]
)
def test_malformed_headers_and_connections_closed_without_notice_are_tolerated(header):
    counter = count()

    def answer(request):
        jpeg = encoded(Image.fromarray(numbered(next(counter))))
        chunked = b"Transfer-Encoding: chunked\n\n%x\r\n%s\r\n0\r\n\r\n" % (len(jpeg), jpeg)
        request.wfile.write(b"HTTP/1.1 200 OK\n%s\n%s" % (header, chunked))

    with http_server(answer) as address:
        assert numbers(feed_of(address), 3) == [0, 1, 2]


@pytest.mark.parametrize("snapshots", [False, 10])
def test_a_jpeg_that_is_cut_off_is_left_out_but_one_with_no_end_marker_is_used(snapshots):
    camera, counter = MockCamera(snapshots=snapshots), count()

    def jpeg(_):
        whole = encoded(Image.fromarray(numbered(number := next(counter))))
        return whole[: -40 if number % 2 else -2]

    camera.jpeg = jpeg
    with camera.serving("http") as address:
        assert numbers(feed_of(address), 3) == [0, 2, 4]


def test_an_mjpeg_camera_whose_pictures_are_all_cut_off_is_said_to_send_damaged_jpegs(monkeypatch):
    monkeypatch.setattr("ml.readers.cameras.feed.BUFFER_S", 1)
    camera = MockCamera()
    camera.jpeg = lambda number: encoded(Image.fromarray(numbered(number)))[:-40]

    with camera.serving("http") as address, pytest.raises(InputError, match="JPEGs are damaged"):
        numbers(feed_of(address))


@pytest.mark.parametrize("stalled", ["monitor", "network"])
def test_a_stall_loses_no_frame_though_key_frames_are_ten_seconds_apart(stalled):
    camera, seen = MockCamera(key_frame_s=10), []
    with camera.serving("rtsp") as address, frames_of(feed_of(address)) as frames:
        for frame in islice(frames, 60):
            seen.append((number_of(frame), frame.offset_s))
            if len(seen) == 25 and stalled == "monitor":
                time.sleep(2.5)
            elif len(seen) == 25:
                camera.stall_s = 2.5

    assert [number for number, _ in seen] == list(range(60))
    assert max(later[1] - earlier[1] for earlier, later in pairwise(seen)) < 1


def test_a_monitor_that_stays_too_slow_drops_frames_and_stays_near_the_present(monkeypatch):
    monkeypatch.setattr(pacing, "CATCH_UP_S", 0.5)
    with MockCamera().serving("rtsp") as address, frames_of(feed_of(address)) as frames:
        seen = []
        for frame in islice(frames, 14):
            seen.append((number_of(frame), time.time() - frame.offset_s))
            time.sleep(0.5)

    assert None not in dict(seen)
    assert seen[-1][0] > 25
    assert seen[-1][1] < 4.5


def test_a_clip_across_a_reconnection_has_no_corrupt_frame():
    with (camera := MockCamera(key_frame_s=2)).serving("rtsp") as address:
        with frames_of(feed := feed_of(address)) as frames:
            before = list(map(number_of, islice(frames, 10)))
            camera.hang_up.set()
            with pytest.raises(InputError):
                list(frames)
        after = numbers(feed, 5)

    clip = list(map(number_of, feed.between(0, time.time())))

    assert None not in clip
    assert {*before, *after} <= set(clip)
    assert clip == sorted(set(clip))
