"""Redis over TLS, and OPC UA sessions whose tokens end."""

import asyncio

import pytest
from asyncua import Client, ua
from asyncua.crypto.security_policies import SecurityPolicyBasic256Sha256

from tests.certificates import certificate
from tests.installation import Installation, eventually
from tests.peers import free_port, listens, running


@pytest.mark.parametrize(
    ("issued_to", "trusted", "answers"),
    [("127.0.0.1", True, True), ("127.0.0.1", False, False), ("127.0.0.2", True, False)],
)
def test_redis_needs_a_trusted_certificate_for_its_own_name(tmp_path, issued_to, trusted, answers):
    (own, key), port = certificate(tmp_path, "redis", f"IP:{issued_to}"), free_port()
    options = {"port": 0, "tls-port": port, "tls-cert-file": own, "tls-key-file": key}
    options |= {"tls-auth-clients": "no", "bind": "127.0.0.1", "save": ""}
    arguments = [word for name, value in options.items() for word in (f"--{name}", value)]
    url = f"rediss://127.0.0.1:{port}/0" + f"?ssl_ca_certs={own}" * trusted

    with running("redis-server", *arguments, port=port):
        said = Installation(tmp_path / "data", FLAMEWEB_BROKER_URL=url).attempt("check")

    assert ("no issues" in said.stdout, "does not answer" in said.stderr) == (answers, not answers)


def test_an_opc_ua_session_ends_within_seconds_of_its_tokens_revocation(tmp_path):
    endpoint = f"opc.tcp://127.0.0.1:{(port := free_port())}"
    installation = Installation(tmp_path / "data", FLAMEWEB_OPCUA_URL=endpoint)
    own, key = certificate(tmp_path, "client", "URI:urn:tests")

    async def session(name):
        client = Client(endpoint)
        client.application_uri = "urn:tests"
        client.set_user(name)
        client.set_password(tokens[name])
        await client.set_security(SecurityPolicyBasic256Sha256, own, key)
        await client.connect()
        return client

    async def reads(client):
        try:
            return await client.nodes.server_state.read_value() == 0
        except (ua.UaError, ConnectionError):
            return False

    async def revoke_one():
        clients = [await session(name) for name in tokens]
        assert [await reads(client) for client in clients] == [True, True]
        await asyncio.to_thread(installation.run, "token", "revoke", "gone")
        await asyncio.sleep(3)
        return [await reads(client) for client in clients]

    tokens = {name: installation.run("token", "create", name).strip() for name in ("gone", "kept")}
    with installation.start("opcua") as server:
        try:
            eventually(lambda: listens(port))
            assert asyncio.run(revoke_one()) == [False, True]
        finally:
            server.kill()
