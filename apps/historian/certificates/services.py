"""Keeping, showing and renewing the certificate. The database holds it for every machine."""

import socket
from dataclasses import dataclass
from typing import cast

from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from django.conf import settings
from django.db import transaction

from apps.accounts.models import User
from apps.core import audit
from apps.core.encryption import decrypt, encrypt, is_readable
from apps.core.models import Topic
from apps.historian.certificates.certificate import Certificate, KeyPair, self_signed
from apps.historian.certificates.files import legacy_certificate, legacy_pair, site_pair
from apps.historian.certificates.hosts import canonical, configured_hosts
from apps.historian.models import OpcUaServer
from ml.errors import InputError

NO_CERTIFICATE = (
    "There is no OPC UA certificate yet. The OPC UA server makes one when it first starts."
)
KEY_UNREADABLE = (
    "The OPC UA certificate's private key is encrypted under a key that this machine does not "
    "have, so the OPC UA server cannot start. Set FLAMEWEB_ENCRYPTION_KEY to that key. Or run "
    "`flameweb certificate renew`, and tell every client to trust the new certificate."
)


@dataclass(frozen=True)
class Status:
    certificate: Certificate
    supplied_by_site: bool
    warnings: list[str]
    hosts_if_renewed: list[str]


def status() -> Status | None:
    server = OpcUaServer.objects.first()
    if not server or not server.presented:
        return None
    certificate, supplied = Certificate.from_pem(server.presented), bool(server.site_certificate)
    # A container's host name changes, so check it only if the settings name no host.
    warnings = list(certificate.warnings(server.hosts or filter(None, [server.machine])))
    if not supplied and not is_readable(server.encrypted_key):
        warnings.insert(0, KEY_UNREADABLE)
    return Status(certificate, supplied, warnings, _hosts_to_name(server))


def require_status() -> Status:
    if found := status():
        return found
    raise InputError(NO_CERTIFICATE)


def is_renewed(presented: Certificate) -> bool:
    """Whether the certificate in use has been replaced since the server started.

    Always false for a site's own certificate, whose files are read only at start-up.
    """
    if settings.OPCUA_CERTIFICATE:
        return False
    return not OpcUaServer.objects.filter(certificate=presented.pem).exists()


def pair_to_present() -> KeyPair:
    """The certificate and key that the OPC UA server starts with.

    It also saves this machine's host names, so that other machines can check and renew the
    certificate.
    """
    supplied = site_pair()
    with transaction.atomic():
        server, _ = OpcUaServer.objects.select_for_update().get_or_create(pk=1)
        before = server.presented
        server.hosts, server.machine = configured_hosts(), _machine()
        server.site_certificate = supplied.certificate.pem if supplied else ""
        if not supplied and not server.certificate:
            _set_own_pair(server, legacy_pair() or self_signed(_hosts_to_name(server)))
        server.save()
        if server.presented != before:
            thumbprint = Certificate.from_pem(server.presented).thumbprint
            whose = "the site's" if supplied else "FlameWeb's own"
            audit.record(
                None, Topic.SETTING, f"OPC UA began to use {whose} certificate {thumbprint}"
            )
    if supplied:
        return supplied
    if not is_readable(server.encrypted_key):
        raise InputError(KEY_UNREADABLE)
    key = load_pem_private_key(decrypt(server.encrypted_key).encode(), password=None)
    return KeyPair(Certificate.from_pem(server.certificate), cast(RSAPrivateKey, key))


@transaction.atomic
def renew(*, replaces: str, user: User | None) -> Certificate:
    """`replaces` is the old thumbprint, so that a form sent twice renews once."""
    server, old = OpcUaServer.objects.select_for_update().first(), require_status()
    assert server is not None
    if old.supplied_by_site:
        raise InputError(
            "The OPC UA server uses the site's own certificate. Replace the files in "
            "FLAMEWEB_OPCUA_CERTIFICATE and FLAMEWEB_OPCUA_PRIVATE_KEY, and restart it."
        )
    if old.certificate.thumbprint != replaces:
        raise InputError("The certificate had already been replaced, so it was not renewed again.")
    _set_own_pair(server, new := self_signed(old.hosts_if_renewed))
    server.save()
    text = f"Renewed the OPC UA certificate: {new.certificate.thumbprint} replaces {replaces}"
    audit.record(user, Topic.SETTING, text)
    return new.certificate


def has_own_pair() -> bool:
    return OpcUaServer.objects.exclude(certificate="").exists() or legacy_certificate().exists()


def add_legacy_pair(backup: str) -> None:
    """Add release 0.1.0's certificate files to a backup's database, if it has no certificate."""
    server = OpcUaServer.objects.using(backup).first() or OpcUaServer(pk=1)
    if not server.certificate and (pair := legacy_pair()):
        _set_own_pair(server, pair)
        server.save(using=backup)


def _set_own_pair(server: OpcUaServer, pair: KeyPair) -> None:
    server.certificate, server.encrypted_key = pair.certificate.pem, encrypt(pair.key_pem)


def _hosts_to_name(server: OpcUaServer) -> list[str]:
    return list(dict.fromkeys([*server.hosts, *configured_hosts(), server.machine or _machine()]))


def _machine() -> str:
    try:
        return canonical(socket.gethostname())
    except InputError:
        return "localhost"  # the system allows names that no client could look up
