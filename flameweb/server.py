"""One machine's FlameWeb: the web server, with its workers and scheduler kept alive beside it."""

import ipaddress
import logging
import subprocess
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from waitress.server import create_server

from apps.jobs.lifeline import start_child, stop_child
from ml.errors import InputError
from ml.readers.limits import limits

logger = logging.getLogger(__name__)


class WebServer:
    """Listens as soon as it is made, and answers once it is run."""

    def __init__(self, host: str, port: int) -> None:
        name = f"[{host}]" if ":" in host else host
        if _is_every_address(host):
            # Nobody can list the names that a plant's network knows this machine by.
            settings.ALLOWED_HOSTS.append("*")
            name = "localhost"
        settings.ALLOWED_HOSTS.append(name)
        try:
            self._server = create_server(
                get_wsgi_application(),
                host=host,
                port=port,
                threads=8,
                max_request_body_size=limits().upload_bytes,
                ident="FlameWeb",
            )
        except (OSError, ValueError) as error:
            raise InputError(
                f"Cannot listen on {host}, port {port}: {error}. Choose another --host or --port."
            ) from error
        self.address = f"http://{name}:{getattr(self._server, 'effective_port', port)}"

    def run(self) -> None:
        """Answer requests until Ctrl-C."""
        self._server.run()


def _is_every_address(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_unspecified
    except ValueError:
        return False


@contextmanager
def supervising(commands: Sequence[Sequence[str]]) -> Iterator[None]:
    """Run each `flameweb` command in a child process, and start it again if it ends."""
    children: list[subprocess.Popen[bytes]] = [start_child(*command) for command in commands]
    stopping = threading.Event()

    def watch() -> None:
        while not stopping.wait(2):
            for number, command in enumerate(commands):
                if children[number].poll() is not None:
                    logger.warning("`%s` ended, and is being started again.", " ".join(command))
                    stop_child(children[number])
                    children[number] = start_child(*command)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        stopping.set()
        watcher.join()
        for child in children:
            stop_child(child)
