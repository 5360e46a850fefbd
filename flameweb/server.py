"""The web server: Uvicorn holds the connections, and Django answers on a few threads."""

import asyncio
import ipaddress
import resource
import socket
from contextlib import suppress

import uvicorn
from django.conf import settings
from uvicorn.protocols.http.h11_impl import H11Protocol

from flameweb.gateway import Gateway
from ml.errors import InputError
from ml.machine import use_one_malloc_arena

IDLE_S = 120
MAX_OPEN_FILES = 10_240
"""Each connection uses a file descriptor, and many systems allow only 256 or 1,024 by default."""


class WebServer:
    """Listens as soon as it is made, and answers once it is run."""

    def __init__(self, host: str, port: int) -> None:
        use_one_malloc_arena()
        _allow_open_files()
        name, family = (f"[{host}]", socket.AF_INET6) if ":" in host else (host, socket.AF_INET)
        if _is_every_address(host) and not settings.PUBLIC_URL:
            # The host names that a plant's network uses for this machine cannot be known here.
            settings.ALLOWED_HOSTS.append("*")
            name = "localhost"
        settings.ALLOWED_HOSTS.append(name)
        try:
            self._socket = socket.create_server((host, port), family=family, backlog=2048)
        except (OSError, OverflowError) as error:
            raise InputError(
                f"Cannot listen on {host}, port {port}: {error}. Choose another --host or --port."
            ) from error
        self.address = f"http://{name}:{self._socket.getsockname()[1]}"

    def run(self) -> None:
        """Answer requests until Ctrl-C."""
        config = uvicorn.Config(
            Gateway(),
            interface="asgi3",
            http=Connection,
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=IDLE_S,
            h11_max_incomplete_event_size=2**18,
        )
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([self._socket])


class Connection(H11Protocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        # A response is sent in several writes, which must not each wait for a TCP ACK.
        transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._start_idle_timer()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        self._start_idle_timer()

    def connection_lost(self, exc: Exception | None) -> None:
        """Save the part of the body that Uvicorn has not yet passed on, or it would be lost."""
        if self.cycle:
            last = {"body": bytes(self.cycle.body), "whole": not self.cycle.more_body}
            self.cycle.scope["state"].update(last)
        super().connection_lost(exc)

    def _start_idle_timer(self) -> None:
        """Close an idle connection. Uvicorn does so only after a response, not in a request."""
        if self.timeout_keep_alive_task is None and (
            not self.cycle or self.cycle.response_complete
        ):
            self.timeout_keep_alive_task = self.loop.call_later(IDLE_S, self.transport.close)

    def shutdown(self) -> None:
        """Close without waiting. An upload may have hours left, and it can be resumed."""
        self.transport.abort()


def _allow_open_files() -> None:
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = MAX_OPEN_FILES if most == resource.RLIM_INFINITY else min(most, MAX_OPEN_FILES)
    if 0 <= allowed < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))


def _is_every_address(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_unspecified
    except ValueError:
        return False
