"""Cameras on RTSP, over TCP.

FFmpeg speaks the protocol, but it can neither pin a certificate nor sign in with SHA-256. So it
connects to a relay on loopback, and the relay does both on its own connection to the camera.
"""

import re
import secrets
import selectors
import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

import av

from ml.errors import InputError
from ml.readers.cameras.login import Login
from ml.readers.cameras.packets import OPEN_TIMEOUT_S, QUICK_START, READ_TIMEOUT_S, Packet, demux
from ml.readers.cameras.rtsp_messages import Message, split
from ml.readers.cameras.tls import Trust

PORTS = {"rtsp": 554, "rtsps": 322}
OPTIONS = QUICK_START | {
    "protocol_whitelist": "tcp,rtp",
    "rtsp_transport": "tcp",
    "allowed_media_types": "video",
}
UNAUTHORIZED, FORBIDDEN = 401, 403


def packets(address: str, login: Login, trust: Trust) -> Iterator[Packet]:
    parts = urlsplit(address)
    host, port = parts.hostname or "", parts.port or PORTS[parts.scheme]
    origin = f"{parts.scheme}://{f'[{host}]' if ':' in host else host}:{port}"
    context = trust.context_for(host, port, OPEN_TIMEOUT_S) if parts.scheme == "rtsps" else None
    camera = socket.create_connection((host, port), OPEN_TIMEOUT_S)
    if context:
        camera = context.wrap_socket(camera, server_hostname=host)
    relay = Relay(camera, origin, login)
    try:
        with av.open(
            relay.origin + address.partition(f"//{parts.netloc}")[2],
            format="rtsp",
            container_options=OPTIONS,
            timeout=(OPEN_TIMEOUT_S, READ_TIMEOUT_S),
        ) as container:
            yield from demux(container, stamped=True)
    except av.FFmpegError:
        if relay.fault is None:
            raise
    if relay.fault:
        raise relay.fault


class Relay:
    """Passes RTSP between FFmpeg and the camera, and adds the sign-in.

    It serves one client, which must know its secret path, and stops when either side closes.
    """

    def __init__(self, camera: socket.socket, camera_origin: str, login: Login) -> None:
        self._camera, self._camera_origin, self._login = camera, camera_origin, login
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.origin = f"rtsp://127.0.0.1:{self._listener.getsockname()[1]}/{secrets.token_hex(16)}"
        self.fault: OSError | InputError | None = None
        self._request: Message | None = None
        self._repeats = 0
        """How many requests were resent to sign in. Each shifts the later sequence numbers."""
        login.forget_challenge()
        threading.Thread(target=self._run, daemon=True).start()

    def _run(self) -> None:
        with self._camera, ExitStack() as sockets:
            try:
                with self._listener:
                    self._listener.settimeout(OPEN_TIMEOUT_S)
                    client = sockets.enter_context(self._listener.accept()[0])
                self._pass_on(client)
            except (OSError, InputError) as fault:
                self.fault = fault

    def _pass_on(self, client: socket.socket) -> None:
        unsplit = {client: bytearray(), self._camera: bytearray()}
        self._camera.setblocking(False)  # TLS may have read a record that holds no data
        with selectors.DefaultSelector() as selector:
            for side in unsplit:
                selector.register(side, selectors.EVENT_READ, side)
            while True:
                for side in (key.data for key, _ in selector.select()):
                    with suppress(BlockingIOError, ssl.SSLWantReadError):
                        if not (data := side.recv(2**18)):
                            return
                        unsplit[side] += data
                    for part in split(unsplit[side]):
                        if side is client:
                            self._to_camera(part)
                        else:
                            client.sendall(self._for_client(part))

    def _to_camera(self, part: Message | bytes) -> None:
        is_request = isinstance(part, Message) and part.status is None
        if self._request is None and not (is_request and self.origin.encode() in bytes(part)):
            raise InputError("Another program on this machine took the camera's connection.")
        if isinstance(part, Message) and is_request:
            self._request = Message(part.head.replace(self.origin, self._camera_origin), part.body)
            self._send_request(self._request)
        else:
            self._camera.sendall(bytes(part))

    def _send_request(self, request: Message) -> None:
        method, uri, *_ = request.head.split(" ", 2)
        request = request.renumbered(self._repeats)
        if answer := self._login.authorization(method, uri):
            request = Message(f"{request.head}\r\nAuthorization: {answer}", request.body)
        self._camera.sendall(bytes(request))

    def _for_client(self, part: Message | bytes) -> bytes:
        if not isinstance(part, Message) or part.status is None or self._request is None:
            return bytes(part)
        if part.status == UNAUTHORIZED:
            self._login.take_challenge(part.header("WWW-Authenticate"))
            self._repeats += 1
            self._send_request(self._request)
            return b""
        if part.status == FORBIDDEN and re.match("OPTIONS|DESCRIBE", self._request.head):
            raise self._login.refusal()
        return bytes(part.renumbered(-self._repeats))
