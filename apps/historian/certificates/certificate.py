"""An application instance certificate, as OPC UA Part 6 (6.2.2) defines it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Self, TypeVar

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID
from django.utils import timezone

from apps.historian.certificates.hosts import alternative_name

Extension = TypeVar("Extension", bound=x509.ExtensionType)

APPLICATION_URI = "urn:flameweb:server"
LIFETIME = timedelta(days=7305)  # 20 years
MAX_CLOCK_SKEW = timedelta(days=1)
EXPIRY_WARNING = timedelta(days=90)
KEY_USAGES = {
    "digital_signature": "digitalSignature",
    "content_commitment": "nonRepudiation",
    "key_encipherment": "keyEncipherment",
    "data_encipherment": "dataEncipherment",
}


@dataclass(frozen=True)
class Certificate:
    parsed: x509.Certificate

    @classmethod
    def from_pem(cls, pem: str) -> Self:
        return cls(x509.load_pem_x509_certificate(pem.encode()))

    @property
    def pem(self) -> str:
        return self.parsed.public_bytes(Encoding.PEM).decode()

    @property
    def der(self) -> bytes:
        return self.parsed.public_bytes(Encoding.DER)

    @property
    def thumbprint(self) -> str:
        """SHA-1, as OPC UA clients show it."""
        return self.parsed.fingerprint(hashes.SHA1()).hex().upper()

    @property
    def fingerprint(self) -> str:
        """SHA-256, as OpenSSL shows it."""
        return self.parsed.fingerprint(hashes.SHA256()).hex(":").upper()

    @property
    def subject(self) -> str:
        return self.parsed.subject.rfc4514_string()

    @property
    def expires_at(self) -> datetime:
        return self.parsed.not_valid_after_utc

    @property
    def application_uri(self) -> str:
        return next(iter(self._names.get_values_for_type(x509.UniformResourceIdentifier)), "")

    @property
    def dns_names(self) -> list[str]:
        return self._names.get_values_for_type(x509.DNSName)

    @property
    def ip_addresses(self) -> list[str]:
        return list(map(str, self._names.get_values_for_type(x509.IPAddress)))

    def warnings(self, hosts: Iterable[str]) -> Iterator[str]:
        """Reasons why a client that connects to one of these hosts might reject it, now or soon."""
        now, start = timezone.now(), self.parsed.not_valid_before_utc
        if now < start:
            yield f"The certificate is not valid until {start:%Y-%m-%d %H:%M} UTC."
        if self.expires_at - now < EXPIRY_WARNING:
            tense = "expired" if self.expires_at < now else "expires"
            yield f"The certificate {tense} on {self.expires_at:%Y-%m-%d}."
        if missing := [host for host in hosts if not self._names_host(host)]:
            misfiled = any(host in self.dns_names for host in missing)
            cause = ": it has an IP address written as a host name" * misfiled
            yield (
                f"The certificate is not valid for {', '.join(missing)}{cause}. "
                "A client that connects that way may refuse it."
            )
        usage = self._extension(x509.KeyUsage)
        if lacking := [name for bit, name in KEY_USAGES.items() if not getattr(usage, bit, False)]:
            yield f"The certificate lacks key usages that OPC UA requires: {', '.join(lacking)}."

    def _names_host(self, host: str) -> bool:
        if isinstance(alternative_name(host), x509.IPAddress):
            return host in self.ip_addresses
        return host in map(str.lower, self.dns_names)

    @property
    def _names(self) -> x509.SubjectAlternativeName:
        names = self._extension(x509.SubjectAlternativeName)
        return x509.SubjectAlternativeName(names or [])

    def _extension(self, kind: type[Extension]) -> Extension | None:
        try:
            return self.parsed.extensions.get_extension_for_class(kind).value
        except x509.ExtensionNotFound:
            return None


@dataclass(frozen=True)
class KeyPair:
    certificate: Certificate
    key: rsa.RSAPrivateKey

    @property
    def key_pem(self) -> str:
        return self.key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()


def self_signed(hosts: Iterable[str]) -> KeyPair:
    key, now = rsa.generate_private_key(public_exponent=65537, key_size=2048), timezone.now()
    public, serial = key.public_key(), x509.random_serial_number()
    subject = x509.Name(
        x509.NameAttribute(field, "FlameWeb")
        for field in (NameOID.ORGANIZATION_NAME, NameOID.COMMON_NAME)
    )
    names = [x509.UniformResourceIdentifier(APPLICATION_URI), *map(alternative_name, hosts)]
    identifier = x509.SubjectKeyIdentifier.from_public_key(public)
    unused = dict.fromkeys(("key_agreement", "crl_sign", "encipher_only", "decipher_only"), False)
    usage = x509.KeyUsage(**dict.fromkeys(KEY_USAGES, True), key_cert_sign=True, **unused)
    purposes = [ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH]
    signed = (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(subject)
        .public_key(public)
        .serial_number(serial)
        .not_valid_before(now - MAX_CLOCK_SKEW)
        .not_valid_after(now + LIFETIME)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(usage, critical=True)
        .add_extension(x509.ExtendedKeyUsage(purposes), critical=False)
        .add_extension(identifier, critical=False)
        .add_extension(
            x509.AuthorityKeyIdentifier(identifier.digest, [x509.DirectoryName(subject)], serial),
            critical=False,
        )
        .sign(key, hashes.SHA256())
    )
    return KeyPair(Certificate(signed), key)
