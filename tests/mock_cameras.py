"""Mock cameras that behave like real ones: logins, own certificates, stalls and drop-outs."""

import base64
import hashlib
import re
import socketserver
import ssl
import struct
import threading
import time
from contextlib import contextmanager, suppress
from fractions import Fraction
from http.client import parse_headers
from itertools import count

import av
import numpy as np
from PIL import Image

from tests import certificates
from tests.samples import encoded

RATE, SIDE = 10, 64
USER, PASSWORD = "admin", 'Kiln"77/é'
LOGIN = "admin:Kiln%2277%2F%C3%A9"
HASHES = {"MD5": "md5", "SHA-256": "sha256", "SHA-512-256": "sha512_256"}


def fingerprint(path):
    return certificates.fingerprint(ssl.PEM_cert_to_DER_cert(path.read_text()), "sha256")


def numbered(number):
    """A picture that shows its number in binary, as eight bars."""
    bars = np.unpackbits(np.uint8(number % 256)) * 200 + 20
    return np.broadcast_to(bars.repeat(SIDE // 8)[None, :, None], (SIDE, SIDE, 3)).copy()


def number_of(frame):
    """The number in a frame made by `numbered`, or None if the picture is corrupt."""
    picture = frame.rgb().astype(int)
    number = int(np.packbits(picture[SIDE // 2, 4::8, 0] > 120)[0])
    return number if abs(picture - numbered(number)).mean() < 5 else None


class MockCamera:
    """`offers` lists "Basic" or Digest algorithms. `logins` records each login's outcome."""

    def __init__(self, *, offers=(), accepts=None, tls=None, key_frame_s=1, snapshots=False):
        self.offers, self.accepts, self.tls = offers, accepts or offers, tls
        self.key_frame_s, self.snapshots = key_frame_s, snapshots
        self.password, self.nonce, self.qop, self.logins = PASSWORD, "first", True, []
        self.redirect = None
        self.stall_s = 0
        self.hang_up = threading.Event()
        self._numbers = count()

    @contextmanager
    def serving(self, protocol, login=LOGIN):
        camera, stopped = self, threading.Event()

        class Handler(socketserver.BaseRequestHandler):
            def handle(self):
                with suppress(OSError):
                    camera._answer_requests(camera._secured(self.request), stopped)

        with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
            server.daemon_threads = True
            threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
            scheme, port = protocol + "s" * bool(self.tls), server.server_address[1]
            try:
                yield f"{scheme}://{login}{'@' * bool(login)}127.0.0.1:{port}/live?channel=1"
            finally:
                stopped.set()
                server.shutdown()

    def _secured(self, connection):
        if not self.tls:
            return connection
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*self.tls)
        return context.wrap_socket(connection, server_side=True)

    def _answer_requests(self, connection, stopped):
        with connection, connection.makefile("rb") as requests:
            sequence = 0
            while line := requests.readline().decode():
                (method, uri, version), headers = line.split(), parse_headers(requests)
                if version.startswith("RTSP"):
                    sequence += 1
                    assert int(headers["CSeq"]) == sequence

                def answer(status, *lines, body=b"", version=version, sequence=sequence):
                    lines += (f"CSeq: {sequence}",) * bool(sequence)
                    lines += (f"Content-Length: {len(body)}",) if body is not None else ()
                    head = "\r\n".join([f"{version} {status} Said", *lines, "", ""])
                    connection.sendall(head.encode() + (body or b""))

                if self.redirect:
                    answer(302, f"Location: {self.redirect}")
                elif not self._admits(method, uri, headers["Authorization"]):
                    answer(401, *(f"WWW-Authenticate: {self._challenge(n)}" for n in self.offers))
                elif method == "GET" and self.snapshots:
                    answer(200, body=self.jpeg(int(time.time() * self.snapshots)))
                elif method == "GET":
                    answer(200, "Content-Type: multipart/x-mixed-replace; boundary=a", body=None)
                    self._stream(connection, self._mjpeg(), stopped)
                    return
                elif method == "DESCRIBE":
                    sdp = "v=0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:1\r\n"
                    answer(200, f"Content-Base: {uri}/", body=sdp.encode())
                else:
                    answer(200, "Session: 1", "Transport: RTP/AVP/TCP;unicast;interleaved=0-1")
                    if method == "PLAY":
                        self._stream(connection, self._rtp(), stopped)
                        return

    def _challenge(self, name):
        digest = f'Digest realm="IP, camera", nonce="{self.nonce}", algorithm={name}'
        return 'Basic realm="IP"' if name == "Basic" else digest + ', qop="auth"' * self.qop

    def _admits(self, method, uri, given):
        if not self.offers or not given:
            return not self.offers
        fields = {name: a or b for name, a, b in re.findall(r'(\w+)=(?:"([^"]*)"|([^,]*))', given)}
        name = "Basic" if given.startswith("Basic") else fields["algorithm"]
        if name == "Basic":
            right = base64.b64decode(given.split()[1]).decode() == f"{USER}:{self.password}"
        else:

            def hashed(text):
                return hashlib.new(HASHES[name], text.encode()).hexdigest()

            middle = f"{fields['nc']}:{fields['cnonce']}:auth:" if self.qop else ""
            secret = hashed(f"{USER}:IP, camera:{self.password}")
            expected = hashed(f"{secret}:{self.nonce}:{middle}{hashed(f'{method}:{uri}')}")
            right = (fields["response"], fields["uri"]) == (expected, uri)
        self.logins.append((name, right := right and name in self.accepts))
        return right

    def _stream(self, connection, parts, stopped):
        """Send the parts in real time. Those that a stall delays are sent together afterwards."""
        began = time.monotonic()
        for number, part in enumerate(parts):
            stall_s, self.stall_s = self.stall_s, 0
            if stopped.wait(max(began + number / RATE - time.monotonic(), stall_s)):
                return
            if self.hang_up.is_set():
                self.hang_up.clear()
                return
            connection.sendall(part)

    def jpeg(self, number):
        return encoded(Image.fromarray(numbered(number)))

    def _mjpeg(self):
        for jpeg in map(self.jpeg, self._numbers):
            yield (
                b"--a\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
                + jpeg
                + b"\r\n"
            )

    def _rtp(self):
        """A later connection joins the stream between two key frames, as on a real camera."""
        encoder = av.CodecContext.create("libx264", "w")
        encoder.width = encoder.height = SIDE
        encoder.pix_fmt, encoder.time_base = "yuv420p", Fraction(1, RATE)
        every = RATE * self.key_frame_s
        encoder.options = {"tune": "zerolatency", "x264-params": f"keyint={every}:scenecut=0"}
        sequence, missed = count(), 0
        for place, number in enumerate(self._numbers):
            frame = av.VideoFrame.from_ndarray(numbered(number), "rgb24").reformat(format="yuv420p")
            frame.pts = place
            (packet,) = encoder.encode(frame)
            missed = 3 if place == 0 and number else missed
            if place < missed:
                continue
            units = re.split(b"\0?\0\0\1", bytes(packet))[1:]
            stamp = place * 90_000 // RATE
            heads = (
                struct.pack(">BBHII", 128, 96 + 128 * (unit is units[-1]), next(sequence), stamp, 1)
                for unit in units
            )
            yield b"".join(
                b"$\0" + struct.pack(">H", 12 + len(unit)) + head + unit
                for head, unit in zip(heads, units, strict=True)
            )
