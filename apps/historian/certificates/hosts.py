"""The names and addresses by which clients reach the OPC UA server."""

import ipaddress
import re
from contextlib import suppress
from urllib.parse import urlsplit

from cryptography import x509
from django.conf import settings

from ml.errors import InputError

EVERY_INTERFACE = ("0.0.0.0", "::")


def configured_hosts() -> list[str]:
    """The host names and IP addresses in this machine's settings."""
    in_addresses = (urlsplit(url).hostname for url in (settings.OPCUA_URL, settings.PUBLIC_URL))
    hosts = (canonical(host) for host in (*in_addresses, *settings.OPCUA_HOSTS) if host)
    return [host for host in dict.fromkeys(hosts) if host not in EVERY_INTERFACE]


def canonical(host: str) -> str:
    """As a certificate holds it: an address in its short form, or a name in lower-case ASCII."""
    with suppress(ValueError):
        return str(ipaddress.ip_address(host.strip("[]").partition("%")[0]))
    with suppress(UnicodeError):
        if re.fullmatch(r"[\w.-]+", name := host.rstrip(".").encode("idna").decode().lower()):
            return name
    raise InputError(
        f'"{host}" is neither a host name nor an IP address, so the OPC UA certificate cannot '
        "name it. In FLAMEWEB_OPCUA_HOSTS, leave out schemes, ports and wildcards."
    )


def alternative_name(host: str) -> x509.DNSName | x509.IPAddress:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)
