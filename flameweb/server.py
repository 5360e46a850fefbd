"""The web server."""

import ipaddress

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from waitress.server import create_server

from ml.errors import InputError
from ml.machine import share_one_heap
from ml.readers.limits import limits

BEHIND_A_PROXY = {
    "url_scheme": "https",
    "trusted_proxy": "*",
    "trusted_proxy_headers": "x-forwarded-for",
}


class WebServer:
    """Listens as soon as it is made, and answers once it is run."""

    def __init__(self, host: str, port: int) -> None:
        share_one_heap()
        name = f"[{host}]" if ":" in host else host
        if _is_every_address(host) and not settings.PUBLIC_URL:
            # Nobody can list the names that a plant's network knows this machine by.
            settings.ALLOWED_HOSTS.append("*")
            name = "localhost"
        settings.ALLOWED_HOSTS.append(name)
        try:
            self._server = create_server(
                get_wsgi_application(),
                host=host,
                port=port,
                threads=settings.WEB_THREADS,
                max_request_body_size=limits().upload_bytes,
                ident="FlameWeb",
                **BEHIND_A_PROXY if settings.BEHIND_TLS else {},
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
