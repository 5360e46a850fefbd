"""The OPC UA server's certificate, as a real client that trusts only one sees it."""

import asyncio
import json
import socket
import subprocess
import tempfile
from base64 import b64decode
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from asyncua import Client
from asyncua.ua import UaError

from tests.certificates import as_release_0_1_wrote, certificate, fingerprint, openssl
from tests.deployments import SECRETS, compose_config
from tests.installation import Installation, eventually
from tests.peers import free_port, listens, program
from tests.servers import postgres

pytestmark = pytest.mark.slow


OWN_URI = "urn:flameweb:server"


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def endpoint(port):
    return f"opc.tcp://127.0.0.1:{port}"


@pytest.fixture
def site(tmp_path, endpoint):
    return Installation(tmp_path / "data", FLAMEWEB_OPCUA_URL=endpoint)


@pytest.fixture
def running(port, tmp_path):
    @contextmanager
    def server(installation, command=("opcua",)):
        log = tmp_path / "log"
        with log.open("w") as output, installation.start(*command, stderr=output) as process:
            try:
                eventually(lambda: process.poll() is not None or listens(port))
                assert process.poll() is None, log.read_text()
                yield log
            finally:
                process.kill()

    return server


@pytest.fixture
def trusting(endpoint, tmp_path):
    def connect(der, token):
        """The server's application URI, or why the client refused it."""
        folder = Path(tempfile.mkdtemp(dir=tmp_path))
        (trusted := folder / "trusted.der").write_bytes(der)
        script = Path(__file__).with_name("opcua_trust.js")
        command = [program("node"), script, endpoint, token, trusted, folder]
        return json.loads(subprocess.check_output(command, timeout=90).splitlines()[-1])

    return connect


def presented(endpoint):
    with suppress(OSError, UaError):
        return asyncio.run(Client(endpoint).connect_and_get_server_endpoints())[0].ServerCertificate
    return None


def exported(installation):
    installation.run("certificate", "export", path := installation.folder.with_name("own.der"))
    return path.read_bytes()


def test_clients_keep_their_trust_through_an_upgrade_until_the_certificate_is_renewed(
    site, running, trusting, endpoint, port
):
    (old, _), token = as_release_0_1_wrote(site.folder, "127.0.0.1"), site.new_token()

    with running(site) as log:
        assert trusting(old, token) == OWN_URI
        assert "The certificate is not valid for 127.0.0.1" in log.read_text()
        with socket.create_connection(("127.0.0.1", port), timeout=30) as connected:
            said, new = site.run("certificate", "renew"), exported(site)
            assert connected.recv(1) == b""
        eventually(lambda: presented(endpoint) == new)

        assert fingerprint(new, "sha256") in said
        assert "BadCertificateUntrusted" in trusting(old, token)
        assert trusting(new, token) == OWN_URI


def test_a_backup_from_before_the_first_start_restores_the_certificate_only_with_the_key(
    site, running, endpoint, tmp_path
):
    old, private_key = as_release_0_1_wrote(site.folder, "127.0.0.1")
    site.new_token()
    site.run("backup", backup := tmp_path / "backup")
    key = (site.folder / "keys" / "encryption.key").read_text()

    with postgres() as server:
        settings = {"FLAMEWEB_DATABASE_URL": server.new_database(), "FLAMEWEB_OPCUA_URL": endpoint}
        plant = Installation(tmp_path / "plant", **settings)
        assert "Set FLAMEWEB_ENCRYPTION_KEY to that key" in plant.run("restore", backup)
        failed = plant.attempt("opcua")
        plant.environment["FLAMEWEB_ENCRYPTION_KEY"] = key
        with running(plant):
            assert presented(endpoint) == old
        plant.run("backup", second := tmp_path / "second")
    back = Installation(tmp_path / "back", FLAMEWEB_OPCUA_URL=endpoint)
    back.run("restore", second)

    assert (failed.returncode, len(failed.stderr.splitlines())) == (1, 1)
    assert exported(back) == old
    stored = b"".join(path.read_bytes() for path in (*backup.rglob("*.*"), *second.rglob("*.*")))
    line = private_key.splitlines()[10]
    assert [part for part in (line, b64decode(line), key.encode()) if part in stored] == []
    back.run("certificate", "renew")
    with running(back):
        assert presented(endpoint) == exported(back) != old


def test_a_sites_own_certificate_is_served_under_its_own_application_uri(
    site, running, trusting, tmp_path
):
    pem, key = certificate(tmp_path, "site", "URI:urn:plant:flames", "IP:127.0.0.1", key="rsa:4096")
    openssl("x509", "-in", pem, "-outform", "der", "-out", der := tmp_path / "site.der")
    site.environment["FLAMEWEB_OPCUA_CERTIFICATE"] = str(pem)
    assert "Set both" in site.attempt("opcua").stderr
    site.environment["FLAMEWEB_OPCUA_PRIVATE_KEY"] = str(key)

    with running(site) as log:
        assert trusting(der.read_bytes(), site.new_token()) == "urn:plant:flames"

    assert "The certificate expires on" in log.read_text()


def test_compose_opens_the_opc_ua_port_only_on_request_and_its_health_check_works(site, running):
    without, asked = (
        json.loads(compose_config(profile, **SECRETS).stdout)["services"]
        for profile in ("no-gpu", "opcua")
    )
    service = asked["opcua"]
    (published,), (_, _, *check) = service["ports"], service["healthcheck"]["test"]
    listening = service["environment"].pop("FLAMEWEB_OPCUA_URL")
    site.new_token()

    assert [name for name, each in without.items() if "ports" in each] == ["web"]
    assert listening == f"opc.tcp://0.0.0.0:{published['target']}"
    assert service["environment"] == asked["web"]["environment"]
    assert "No opcua service" in site.attempt(*check).stderr
    with running(site, service["command"]):
        eventually(lambda: site.attempt(*check).returncode == 0)
