"""Certificates that FlameWeb did not make, and a reader of those that it did: both OpenSSL's."""

import asyncio
import subprocess
from concurrent.futures import ThreadPoolExecutor

from asyncua.crypto.cert_gen import setup_self_signed_certificate
from cryptography.x509.oid import ExtendedKeyUsageOID

from tests.peers import program


def openssl(*arguments, given=None):
    command = [program("openssl"), *map(str, arguments)]
    return subprocess.run(command, input=given, check=True, capture_output=True).stdout.decode()


def certificate(folder, name, *names, key="rsa:2048", days=30):
    """A self-signed one, and its key."""
    paths = folder / f"{name}.pem", folder / f"{name}-key.pem"
    options = ["-x509", "-newkey", key, "-nodes", "-days", days, "-subj", "/CN=a"]
    options += ["-addext", f"subjectAltName={','.join(names)}"]
    openssl("req", *options, "-out", paths[0], "-keyout", paths[1])
    return paths


def described(der):
    return openssl("x509", "-inform", "der", "-noout", "-text", given=der)


def fingerprint(der, digest):
    said = openssl("x509", "-inform", "der", "-noout", "-fingerprint", f"-{digest}", given=der)
    return said.strip().partition("=")[2]


def as_release_0_1_wrote(data_folder, host):
    """Return the certificate, and its key in PEM."""
    (folder := data_folder / "database").mkdir(parents=True, exist_ok=True)
    key, der = folder / "opcua.pem", folder / "opcua.der"
    usages = [ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH]
    subject = {"organizationName": "FlameWeb"}
    writing = setup_self_signed_certificate(key, der, "urn:flameweb:server", host, usages, subject)
    with ThreadPoolExecutor() as pool:  # Playwright keeps an event loop in this thread
        pool.submit(asyncio.run, writing).result()
    return der.read_bytes(), key.read_bytes()
