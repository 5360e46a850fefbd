"""A certificate and its key from files: a site's own, or those that release 0.1.0 wrote."""

from pathlib import Path

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import load_der_private_key, load_pem_private_key
from django.conf import settings

from apps.historian.certificates.certificate import Certificate, KeyPair
from ml.errors import InputError

PEM = b"-----BEGIN "
KEY_BITS = range(2048, 4097)
"""The RSA key sizes that both of the server's security policies allow."""


def site_pair() -> KeyPair | None:
    paths = settings.OPCUA_CERTIFICATE, settings.OPCUA_PRIVATE_KEY
    if not any(paths):
        return None
    both = "FLAMEWEB_OPCUA_CERTIFICATE and FLAMEWEB_OPCUA_PRIVATE_KEY"
    if not all(paths):
        raise InputError(f"Set both {both}, or neither.")
    try:
        return _read_pair(*(Path(path).expanduser() for path in paths))
    except InputError as error:
        raise InputError(f"{error} Check {both}.") from None


def legacy_certificate() -> Path:
    return Path(settings.DATA_DIR, "database", "opcua.der")


def legacy_pair() -> KeyPair | None:
    if not (certificate := legacy_certificate()).exists():
        return None
    try:
        return _read_pair(certificate, certificate.with_suffix(".pem"))
    except InputError as error:
        raise InputError(
            f"{error} Put that file back. Or delete {certificate} to get a new OPC UA certificate, "
            "which every client must then be told to trust."
        ) from None


def _read_pair(certificate_path: Path, key_path: Path) -> KeyPair:
    certificate, key = _read_certificate(certificate_path), _read_key(key_path)
    if certificate.parsed.public_key() != key.public_key():
        raise InputError(f"{key_path} is not the key of {certificate_path}.")
    return KeyPair(certificate, key)


def _read_certificate(path: Path) -> Certificate:
    content = _read(path)
    load = x509.load_pem_x509_certificate if PEM in content else x509.load_der_x509_certificate
    try:
        certificate = Certificate(load(content))
        uri = certificate.application_uri
    except (ValueError, x509.InvalidVersion, x509.DuplicateExtension):
        raise InputError(f"{path} is not a certificate in PEM or DER.") from None
    if not uri:
        raise InputError(
            f"{path} has no URI among its subject alternative names. "
            "OPC UA needs one, such as urn:plant:flameweb."
        )
    return certificate


def _read_key(path: Path) -> rsa.RSAPrivateKey:
    content = _read(path)
    load = load_pem_private_key if PEM in content else load_der_private_key
    try:
        key = load(content, password=None)
    except TypeError:
        raise InputError(f"{path} has a passphrase. Remove it with `openssl pkey`.") from None
    except (ValueError, UnsupportedAlgorithm):
        raise InputError(f"{path} is not a private key in PEM or DER.") from None
    if not isinstance(key, rsa.RSAPrivateKey) or key.key_size not in KEY_BITS:
        raise InputError(f"{path} is not an RSA key of {KEY_BITS[0]} to {KEY_BITS[-1]} bits.")
    return key


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
