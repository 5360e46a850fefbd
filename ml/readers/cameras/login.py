"""Basic and Digest sign-in (RFC 7617 and RFC 7616), which HTTP and RTSP share.

FFmpeg knows only MD5, and the Digest support in HTTP clients cannot sign an RTSP request.
"""

import base64
import hashlib
import re
import secrets
from collections.abc import Iterable
from urllib.parse import unquote, urlsplit

from ml.errors import InputError
from ml.readers.cameras.errors import LoginRefusedError

HASHES = {"SHA-512-256": "sha512_256", "SHA-256": "sha256", "MD5": "md5"}
"""The strongest first."""
SCHEME_OR_PARAMETER = re.compile(r'([\w-]+)(\s*=\s*(?:"((?:\\.|[^"\\])*)"|([^\s,]*)))?')

Challenge = dict[str, str]


class Login:
    """The user name and password in an address. Header text is bytes, read as Latin-1."""

    def __init__(self, address: str) -> None:
        parts = urlsplit(address)
        self._user, self._password = (
            unquote((part or "").encode().decode("latin-1"), "latin-1")
            for part in (parts.username, parts.password)
        )
        self._challenge: Challenge = {}
        self._uses, self._was_stale = 0, False
        self.choice = 0
        """Which of the offered hashes to use, where 0 is the strongest.

        Some cameras offer a hash that does not work for every account.
        """

    def forget_challenge(self) -> None:
        """A camera may count an answer to an old challenge as a wrong password."""
        self._challenge, self._uses, self._was_stale = {}, 0, False

    def take_challenge(self, headers: Iterable[str]) -> None:
        """Choose among the WWW-Authenticate headers of a 401 answer."""
        if not (self._user or self._password):
            raise LoginRefusedError("The camera asks for a user name and password.")
        offered = _challenges(headers)
        stale = any(each.get("stale", "").lower() == "true" for each in offered)
        if self._challenge and self._uses == 1 and (self._was_stale or not stale):
            raise self.refusal()
        self._was_stale = stale and self._uses == 1
        usable = [each for name in HASHES for each in offered if _hash_of(each) == name]
        usable = usable or [each for each in offered if each["scheme"] == "basic"]
        if not usable:
            raise InputError(
                "The camera asks for a kind of sign-in other than Basic or Digest. "
                "Turn on Digest authentication in the camera's own settings."
            )
        self._challenge, self._uses = usable[self.choice % len(usable)], 0

    def refusal(self) -> InputError:
        """The error for a refusal. If no password was sent, retrying cannot lock the account."""
        if self._challenge:
            return LoginRefusedError()
        return InputError("The camera refused access, without asking for a password.")

    def authorization(self, method: str, uri: str) -> str:
        """The header's value. It is empty until the camera has sent a challenge."""
        if not self._challenge:
            return ""
        self._uses += 1
        if self._challenge["scheme"] == "basic":
            pair = f"{self._user}:{self._password}".encode("latin-1")
            return f"Basic {base64.b64encode(pair).decode()}"
        return self._digest(self._challenge, method, uri)

    def _digest(self, challenge: Challenge, method: str, uri: str) -> str:
        def hashed(*parts: str) -> str:
            text = ":".join(parts).encode("latin-1")
            return hashlib.new(HASHES[_hash_of(challenge)], text).hexdigest()

        realm, nonce = challenge.get("realm", ""), challenge.get("nonce", "")
        count, own_nonce = f"{self._uses:08x}", secrets.token_hex(8)
        secret = hashed(self._user, realm, self._password)
        if challenge.get("algorithm", "").lower().endswith("-sess"):
            secret = hashed(secret, nonce, own_nonce)
        protection = (count, own_nonce, "auth") if challenge.get("qop") else ()
        quoted = {"username": self._user, "realm": realm, "nonce": nonce, "uri": uri}
        quoted["response"] = hashed(secret, nonce, *protection, hashed(method, uri))
        if "opaque" in challenge:
            quoted["opaque"] = challenge["opaque"]
        fields = [f"{name}={_quote(value)}" for name, value in quoted.items()]
        if "algorithm" in challenge:
            fields.append(f"algorithm={challenge['algorithm']}")
        if protection:
            fields.append(f'qop=auth, nc={count}, cnonce="{own_nonce}"')
        return f"Digest {', '.join(fields)}"


def _challenges(headers: Iterable[str]) -> list[Challenge]:
    """Parse the challenges. A header may hold several, each starting with its scheme's name."""
    found: list[Challenge] = []
    for name, has_value, quoted, bare in SCHEME_OR_PARAMETER.findall(", ".join(headers)):
        if not has_value:
            found.append({"scheme": name.lower()})
        elif found:
            found[-1].setdefault(name.lower(), bare or re.sub(r"\\(.)", r"\1", quoted))
    return found


def _hash_of(challenge: Challenge) -> str:
    algorithm = challenge.get("algorithm", "MD5").upper().removesuffix("-SESS")
    return algorithm if challenge["scheme"] == "digest" else ""


def _quote(text: str) -> str:
    return '"{}"'.format(re.sub(r'(["\\])', r"\\\1", re.sub(r"[\r\n]", "", text)))
