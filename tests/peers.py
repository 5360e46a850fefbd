"""Real servers for FlameWeb to talk to, each on loopback and on a port of its own."""

import json
import queue
import shutil
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import av

from tests.installation import eventually, lacking


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


def program(name):
    return shutil.which(name) or lacking(f"{name} is not on the PATH")


def listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
        return True
    return False


@contextmanager
def running(name, *arguments, port, **options):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([program(name), *map(str, arguments)], **quiet, **options) as process:
        try:
            eventually(lambda: process.poll() is not None or listens(port))
            assert process.poll() is None, f"{name} did not start"
            yield process
        finally:
            process.kill()


@contextmanager
def in_a_thread(work):
    stop = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        outcome = pool.submit(work, stop)
        try:
            yield
        finally:
            stop.set()
        outcome.result()


def paced(pictures, rate, stop):
    began = time.monotonic()
    for number, picture in enumerate(pictures):
        if stop.wait(began + number / rate - time.monotonic()):
            return
        yield picture


@contextmanager
def rtsp_camera(folder, port, pictures, *, password, rate=8, **own_settings):
    """mediamtx, fed with H.264. It is killed outright on leaving."""
    user = {
        "user": "admin",
        "pass": password,
        "permissions": [{"action": "publish"}, {"action": "read"}],
    }
    settings = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False) | {
        "rtspAddress": f"127.0.0.1:{port}",
        "rtspTransports": ["tcp"],
        "authInternalUsers": [user],
        "paths": {"flame": {}},
    }
    (path := folder / "mediamtx.yml").write_text(json.dumps(settings | own_settings))

    def publish(stop):
        address = f"rtsp://admin:{password}@127.0.0.1:{port}/flame"
        with (
            suppress(av.FFmpegError),
            av.open(address, "w", "rtsp", {"rtsp_transport": "tcp"}) as output,
        ):
            stream = output.add_stream(
                "libx264", rate, {"tune": "zerolatency", "g": str(rate), "crf": "18"}
            )
            for picture in paced(pictures, rate, stop):
                if not stream.codec_context.is_open:
                    stream.height, stream.width = picture.shape[:2]
                output.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))

    with running("mediamtx", path, port=port) as server, in_a_thread(publish):
        try:
            yield server
        finally:
            server.kill()


@contextmanager
def http_server(answer, port=0):
    class Handler(BaseHTTPRequestHandler):
        do_GET = do_POST = answer  # noqa: N815

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def mjpeg_camera(jpeg, rate=5):
    """It sends whatever `jpeg()` gives at each moment, and stalls while that is None."""
    stop = threading.Event()

    def stream(request):
        request.send_response(200)
        request.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        request.end_headers()
        with suppress(OSError):
            for part in filter(None, paced(iter(jpeg, b""), rate, stop)):
                head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n"
                request.wfile.write(head % len(part) + part + b"\r\n")

    with http_server(stream) as address:
        try:
            yield address
        finally:
            stop.set()


@contextmanager
def webhook(*statuses, takes_s=0):
    """It answers with these statuses in turn, and then with 204."""
    calls, answers = queue.Queue(), iter(statuses)

    def receive(request):
        body = request.rfile.read(int(request.headers["Content-Length"]))
        calls.put(
            SimpleNamespace(
                at=time.time(), headers=request.headers, body=body, json=json.loads(body)
            )
        )
        time.sleep(takes_s)
        request.send_response(next(answers, 204))
        request.send_header("Location", "/elsewhere")
        request.end_headers()

    with http_server(receive) as address:
        yield address, calls
