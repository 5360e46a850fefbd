"""Checking a camera's certificate, before any password is sent."""

import hashlib
import socket
import ssl
from dataclasses import dataclass
from typing import Any

from ml.readers.cameras.errors import UntrustedCertificateError

CHANGED = "it is not the one that was trusted before"


@dataclass
class Trust:
    """A certificate is trusted if it is the pinned one, or an authority issued it for the host."""

    pinned: str = ""
    """The SHA-256 fingerprint of the pinned certificate, if there is one."""
    trust_on_first_use: bool = False

    def context_for(self, host: str, port: int, timeout_s: float) -> ssl.SSLContext:
        """The context checks the certificate again on each connection that is made with it."""

        def handshake(context: ssl.SSLContext) -> str:
            with (
                socket.create_connection((host, port), timeout_s) as plain,
                context.wrap_socket(plain, server_hostname=host) as secure,
            ):
                return _fingerprint(secure)

        shown = handshake(PinningContext(""))
        if self.trust_on_first_use:
            self.pinned, self.trust_on_first_use = shown, False
        if shown == self.pinned:
            return PinningContext(shown)
        try:
            handshake(context := ssl.create_default_context())
        except ssl.SSLError as error:
            why = getattr(error, "verify_message", "its encryption is too old to be verified")
            raise UntrustedCertificateError(
                shown, CHANGED if self.pinned else why.rstrip(".")
            ) from None
        return context


class PinningContext(ssl.SSLContext):
    """Accepts only the certificate with this fingerprint, whatever its names and dates.

    With no fingerprint it accepts any, in order to look at it.
    """

    def __new__(cls, fingerprint: str) -> "PinningContext":
        return super().__new__(cls, ssl.PROTOCOL_TLS_CLIENT)

    def __init__(self, fingerprint: str) -> None:
        self._fingerprint = fingerprint
        self.check_hostname, self.verify_mode = False, ssl.CERT_NONE
        # Old cameras need old TLS versions and ciphers. Newer ones still negotiate the best.
        self.minimum_version = ssl.TLSVersion.MINIMUM_SUPPORTED
        self.set_ciphers("DEFAULT:@SECLEVEL=0")

    def wrap_socket(self, *args: Any, **kwargs: Any) -> ssl.SSLSocket:
        secure = super().wrap_socket(*args, **kwargs)
        if self._fingerprint not in ("", shown := _fingerprint(secure)):
            secure.close()
            raise UntrustedCertificateError(shown, CHANGED)
        return secure


def _fingerprint(secure: ssl.SSLSocket) -> str:
    """SHA-256, written as browsers and OpenSSL write it."""
    return hashlib.sha256(secure.getpeercert(binary_form=True) or b"").digest().hex(":").upper()
